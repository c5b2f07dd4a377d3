/* Finding and parsing a recording. */
#include "machine/machine.h"
#include "output.h"
#include "prefix.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* A device takes about 4 KiB. The limit stops an endless or mistaken input. */
enum { LARGEST_MIB = 16, LARGEST_BYTES = LARGEST_MIB << 20 };

static const char extension[] = ".json";

static bool has_extension(const char *name) {
    const char *dot = strrchr(name, '.');
    return dot && strcmp(dot, extension) == 0;
}

static bool is_file(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
}

static void report_missing(const char *name, const char *folder) {
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort);
    char *names = NULL;
    for (int i = 0; i < count; i++) {
        const char *file = entries[i]->d_name;
        if (has_extension(file))
            text_append(&names, ", ", "%.*s", (int)(strlen(file) - strlen(extension)), file);
        free(entries[i]);
    }
    free((void *)entries);
    if (names)
        output_error("\"%s\" is neither a file nor a shipped recording; those are %s", name, names);
    else
        output_error("\"%s\" is not a file, and %s holds no shipped recordings; give a path, or "
                     "install gpushim again",
                     name, folder);
    free(names);
}

/* The path that `source` stands for, which the caller frees; or NULL, with a message. */
static char *find_recording(const char *source) {
    if (strchr(source, '/') || is_file(source))
        return text_format("%s", source);
    char *folder = prefix_path("share/gpushim/machines");
    if (!folder)
        return NULL;
    char *path = text_format("%s/%s%s", folder, source, has_extension(source) ? "" : extension);
    if (!is_file(path)) {
        report_missing(source, folder);
        free(path);
        path = NULL;
    }
    free(folder);
    return path;
}

static size_t line_of(const char *text, const char *position) {
    size_t line = 1;
    for (; text < position; text++)
        line += *text == '\n';
    return line;
}

/* cJSON itself skips a UTF-8 byte-order mark, and takes CR as white space. */
static cJSON *parse(const char *text, size_t size, const char *source) {
    if (strspn(text, " \t\r\n") == size) {
        output_error("%s is empty; make a recording with `gpushim doctor --json`", source);
        return NULL;
    }
    if (strlen(text) != size) {
        output_error("%s holds zero bytes, so it is binary or UTF-16; a recording is UTF-8 JSON "
                     "from `gpushim doctor --json`",
                     source);
        return NULL;
    }
    const char *end = text;
    cJSON *machine = cJSON_ParseWithOpts(text, &end, true);
    if (!machine)
        output_error("%s is not valid JSON at line %zu; a recording is the whole output of "
                     "`gpushim doctor --json`, and nothing else",
                     source, line_of(text, end));
    return machine;
}

static cJSON *read_recording(FILE *file, const char *source) {
    char *text = must_allocate(LARGEST_BYTES + 1);
    size_t size = fread(text, 1, LARGEST_BYTES + 1, file);
    cJSON *machine = NULL;
    if (ferror(file)) {
        output_error("cannot read %s: %s", source, strerror(errno));
    } else if (size > LARGEST_BYTES) {
        output_error("%s is over %d MiB, which no recording is; give the output of "
                     "`gpushim doctor --json`",
                     source, LARGEST_MIB);
    } else {
        text[size] = '\0';
        machine = parse(text, size, source);
    }
    free(text);
    if (!machine || machine_validate(machine, source))
        return machine;
    cJSON_Delete(machine);
    return NULL;
}

cJSON *machine_load(const char *source) {
    if (strcmp(source, "-") == 0)
        return read_recording(stdin, "standard input");
    char *path = find_recording(source);
    if (!path)
        return NULL;
    cJSON *machine = NULL;
    FILE *file = fopen(path, "rb");
    if (file) {
        machine = read_recording(file, path);
        fclose(file);
    } else {
        output_error("cannot open %s: %s", path, strerror(errno));
    }
    free(path);
    return machine;
}
