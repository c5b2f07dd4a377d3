// With the offset table off, the stream field is found, cached, and found again after damage.
#include "rig.h"

static int field_works(const char *claim) {
    const Rig rig;
    expect(rig.topology.stream_field_offset >= 0,
           std::string("the field is found: ") + rig.topology.stream_note);
    printf("the field is at 0x%x; %d GPCs; layout \"%s\"\n", rig.topology.stream_field_offset,
           rig.topology.gpc_count, rig.topology.hook_layout);
    Random random(1);
    cudaStream_t stream = make_stream();
    for (int round = 0; round < 50; round++) {
        const Set set = rig.random_set(random);
        confine(stream, set);
        expect_exact(claim, rig.run(stream), set.sms);
    }
    return conclude(true, claim);
}

static int halve_files(const std::string &folder) {
    int files = 0;
    for (const auto &entry : std::filesystem::recursive_directory_iterator(folder)) {
        if (entry.is_regular_file() && entry.file_size() > 0) {
            std::filesystem::resize_file(entry, entry.file_size() / 2);
            files++;
        }
    }
    return files;
}

static int check_cache(const std::string &folder) {
    if (const int status = run_in_child([] { return field_works("found with no table or cache"); }))
        return status;
    // With no table and no helper, only the cache can know the field.
    const int status = run_in_child([&] {
        setenv("GPUSHIM_HELPER", (folder + "/no-helper").c_str(), 1);
        return field_works("read from the cache");
    });
    if (status)
        return status;
    expect(halve_files(folder) > 0, "the calibration left a cache file");
    return run_in_child([] { return field_works("found again after the cache was cut short"); });
}

int main() {
    setenv("GPUSHIM_OFFSET_TABLE", "off", 1);
    return with_fresh_cache(check_cache);
}
