// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Looking at sysfs and the like, where a missing file is an answer too. */
#include <limits.h>
#include <stdarg.h>

#include "cli/doctor/doctor.h"

char *doctor_read(char line[DOCTOR_LINE], const char *fmt, ...)
{
	char path[PATH_MAX];
	FILE *file;
	va_list ap;

	va_start(ap, fmt);
	vsnprintf(path, sizeof(path), fmt, ap);
	va_end(ap);

	memset(line, 0, DOCTOR_LINE);
	file = fopen(path, "re");
	if (!file)
		return line;
	if (fgets(line, DOCTOR_LINE, file))
		line[strcspn(line, "\n")] = '\0';
	fclose(file);
	return line;
}

size_t doctor_glob(glob_t *found, const char *fmt, ...)
{
	char pattern[PATH_MAX];
	va_list ap;

	va_start(ap, fmt);
	vsnprintf(pattern, sizeof(pattern), fmt, ap);
	va_end(ap);

	*found = (glob_t){};
	return glob(pattern, 0, NULL, found) ? 0 : found->gl_pathc;
}
