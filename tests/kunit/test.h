/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * As much of <kunit/test.h> as the agents' suites use, on top of cmocka. With
 * it they also run natively, under the sanitizers.
 */
#ifndef TESTS_KUNIT_TEST_H
#define TESTS_KUNIT_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

struct kunit {
	void *priv;
};

struct kunit_case {
	void (*run_case)(struct kunit *test);
	const char *name;
};

struct kunit_suite {
	const char *name;
	void (*exit)(struct kunit *test);
	struct kunit_case *test_cases;
	struct kunit_suite *next;
};

void kunit_register(struct kunit_suite *suite);

#define kunit_test_suite(suite)                                         \
	__attribute__((constructor)) static void register_##suite(void) \
	{                                                               \
		kunit_register(&(suite));                               \
	}                                                               \
	static struct kunit_suite suite

#define KUNIT_CASE(function)        \
	{                           \
		function, #function \
	}

#define KUNIT_EXPECT_TRUE(test, condition) assert_true(condition)
#define KUNIT_EXPECT_FALSE(test, condition) assert_false(condition)
#define KUNIT_EXPECT_EQ(test, a, b) assert_int_equal(a, b)
#define KUNIT_EXPECT_NE(test, a, b) assert_int_not_equal(a, b)
#define KUNIT_EXPECT_STREQ(test, a, b) assert_string_equal(a, b)
#define KUNIT_EXPECT_MEMEQ(test, a, b, size) assert_memory_equal(a, b, size)
#define KUNIT_ASSERT_EQ KUNIT_EXPECT_EQ
#define KUNIT_ASSERT_TRUE(test, condition)    \
	do {                                  \
		if (!(condition)) {           \
			fail_msg(#condition); \
			__builtin_trap();     \
		}                             \
	} while (0)

#endif /* TESTS_KUNIT_TEST_H */
