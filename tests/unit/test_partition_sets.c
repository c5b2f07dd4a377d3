#include "cuda_fixture.h"

TEST(a_list_is_read_as_people_write_it) {
    use_machine("h200-cuda-13.0", "");
    gpushim_partition *partition = tpcs(" 7, 4 - 6,0,5,63-65\r\n");
    assert_string_equal(gpushim_partition_list(partition), "0,4-7,63-65");
    assert_int_equal(gpushim_partition_tpc_count(partition), 8);
    assert_int_equal(gpushim_partition_sm_count(partition), 16);
    static const int sms[][2] = {{-1, 0}, {1, 1}, {2, 0}, {8, 1}, {131, 1}, {132, 0}};
    for (size_t i = 0; i < COUNT(sms); i++)
        assert_int_equal(gpushim_partition_has_sm(partition, sms[i][0]), sms[i][1]);
    gpushim_partition_destroy(partition);
    assert_int_equal(fake_cuda_calls("cuDevicePrimaryCtxRetain"), 0);
}

TEST(a_bad_list_names_the_value_the_rule_and_the_remedy) {
    use_machine("h200-cuda-13.0", "");
    static const char *const rows[][2] = {
        {"", "empty"},
        {" ", "from 0 to 65"},
        {"66", "TPC 66 does not exist: this GPU has 66; choose from 0 to 65"},
        {"0-99999999999999999999", "does not exist"},
        {"7-4", "write 4-7"},
        {"1,,2", "character 3"},
        {"1,", "as in 0,4-7"},
        {"-1", "not a TPC list"},
        {"0x3", "\"0x3\""}};
    for (size_t i = 0; i < COUNT(rows); i++) {
        gpushim_partition *partition;
        assert_fails(gpushim_partition_from_list(gpu(GPUSHIM_NVIDIA, 0), rows[i][0], &partition),
                     GPUSHIM_ERROR_INVALID_ARGUMENT, rows[i][1]);
        assert_null(partition);
    }
}

TEST(an_array_is_checked_like_a_list) {
    use_machine("h200-cuda-13.0", "");
    gpushim_device *device = gpu(GPUSHIM_NVIDIA, 0);
    gpushim_partition *partition;
    static const int numbers[] = {3, 2, 66};
    assert_fails(gpushim_partition_from_tpcs(device, numbers, 0, &partition),
                 GPUSHIM_ERROR_INVALID_ARGUMENT, "empty");
    assert_fails(gpushim_partition_from_tpcs(device, numbers, 3, &partition),
                 GPUSHIM_ERROR_INVALID_ARGUMENT, "tpcs[2] is 66");
    assert_ok(gpushim_partition_from_tpcs(device, numbers, 2, &partition));
    assert_string_equal(gpushim_partition_list(partition), "2-3");
    gpushim_partition_destroy(partition);
}
