#include "unit.h"

#include "base/digest.h"
#include "base/text.h"

TEST_WITH(buffer, digest_is_sha256)
{
    struct digest digest = digest_of(bytes_of_string("abc"));
    text_append_hex(buffer, digest_bytes(&digest));
    assert_string_equal(buffer_string(buffer),
                        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

static struct digest digest_of_pair(const char *first, const char *second)
{
    return digest_of_parts((struct bytes[]){bytes_of_string(first), bytes_of_string(second)}, 2);
}

TEST(different_lists_have_different_digests)
{
    struct digest digests[] = {digest_of_pair("ab", "c"), digest_of_pair("a", "bc"),
                               digest_of_pair("abc", ""), digest_of_pair("abc", NULL)};
    for (size_t i = 0; i < COUNT_OF(digests); i++) {
        for (size_t j = 0; j < i; j++)
            assert_memory_not_equal(&digests[i], &digests[j], sizeof digests[i]);
    }
}

/* Stored digests outlive a release, so their input must never change. */
TEST(each_part_is_hashed_behind_its_length)
{
    static const uint8_t input[] = "\0\0\0\0\0\0\0\2ab\xff\xff\xff\xff\xff\xff\xff\xff";
    struct digest expected = digest_of((struct bytes){input, sizeof input - 1});
    struct digest actual = digest_of_pair("ab", NULL);
    assert_memory_equal(&actual, &expected, sizeof actual);
}
