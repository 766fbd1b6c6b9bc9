// Resolves an output path through symbolic links, and replaces the file there by renaming.
#include "level/io/output_file.h"

#include "common/base/message.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Linux's limit for one path resolution.
static constexpr int MAX_LINK_COUNT = 40;

bool vci_is_same_file(const char *path, const char *other_path) {
    struct stat info, other_info;
    return stat(path, &info) == 0 && stat(other_path, &other_info) == 0 &&
           info.st_dev == other_info.st_dev && info.st_ino == other_info.st_ino;
}

// Returns the length of `path` up to and including its last slash, or 0 if it has none.
static int get_directory_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

static vc_status set_errno_error(vc_error *error, int code) {
    return vci_set_error(error, VC_ERROR_FILE, "%s", strerror(code));
}

// Unlike realpath, this also follows a link whose target does not exist yet.
static vc_status follow_links(char path[PATH_MAX], vc_error *error) {
    for (int link_count = 0; link_count < MAX_LINK_COUNT; link_count++) {
        char target[PATH_MAX];
        const ssize_t length = readlink(path, target, sizeof target);
        if (length < 0) return VC_OK;
        const int offset = target[0] == '/' ? 0 : get_directory_length(path);
        if (offset + length >= PATH_MAX) return set_errno_error(error, ENAMETOOLONG);
        memcpy(path + offset, target, (size_t)length);
        path[offset + length] = '\0';
    }
    return set_errno_error(error, ELOOP);
}

static vc_status validate_existing_file(const char *path, vc_error *error) {
    struct stat info;
    if (stat(path, &info) != 0) return errno == ENOENT ? VC_OK : set_errno_error(error, errno);
    if (!S_ISREG(info.st_mode))
        return vci_set_error(error, VC_ERROR_FILE, "it exists and is not a regular file");
    // rename ignores the file's permissions, and access ignores them for root.
    if (!(info.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) || access(path, W_OK) != 0)
        return vci_set_error(error, VC_ERROR_FILE, "it is read-only");
    return VC_OK;
}

vc_status vci_resolve_output_path(const char *path, char resolved_path[PATH_MAX], vc_error *error) {
    char target[PATH_MAX], directory[PATH_MAX + 1];
    if (!*path) return vci_set_error(error, VC_ERROR_FILE, "the path is empty");
    if (snprintf(target, sizeof target, "%s", path) >= PATH_MAX)
        return set_errno_error(error, ENAMETOOLONG);
    RETURN_IF_ERROR(validate_existing_file(path, error));
    RETURN_IF_ERROR(follow_links(target, error));
    const int directory_length = get_directory_length(target);
    snprintf(directory, sizeof directory, "%.*s.", directory_length, target);
    if (!realpath(directory, resolved_path) || access(resolved_path, W_OK) != 0)
        return vci_set_error(error, VC_ERROR_FILE, "its directory is not writable: %s",
                             strerror(errno));
    const char *name = target + directory_length;
    if (strlen(resolved_path) + 1 + strlen(name) >= PATH_MAX)
        return set_errno_error(error, ENAMETOOLONG);
    vci_append_format(resolved_path, PATH_MAX, "%s%s", resolved_path[1] ? "/" : "", name);
    return VC_OK;
}

// Returns 0 or an errno value.
static int write_and_close(int descriptor, const char *bytes, size_t size) {
    int code = 0;
    for (size_t offset = 0; offset < size && !code;) {
        const ssize_t written_size = write(descriptor, bytes + offset, size - offset);
        if (written_size >= 0) offset += (size_t)written_size;
        else if (errno != EINTR) code = errno;
    }
    if (!code && fsync(descriptor) != 0) code = errno;
    return close(descriptor) != 0 && !code ? errno : code;
}

vc_status vci_write_file_atomically(const char *path, const void *bytes, size_t size,
                                    vc_error *error) {
    char resolved_path[PATH_MAX], temporary_path[PATH_MAX + 32];
    RETURN_IF_ERROR(vci_resolve_output_path(path, resolved_path, error));
    // mkstemp is unsuitable, since its mode 0600 ignores the umask.
    int descriptor = -1;
    for (unsigned attempt = 0; descriptor < 0; attempt++) {
        snprintf(temporary_path, sizeof temporary_path, "%.*s.viscell-%u.part",
                 get_directory_length(resolved_path), resolved_path, attempt);
        descriptor = open(temporary_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor < 0 && errno != EEXIST) return set_errno_error(error, errno);
    }
    struct stat existing;
    if (stat(resolved_path, &existing) == 0) fchmod(descriptor, existing.st_mode & ACCESSPERMS);
    int code = write_and_close(descriptor, bytes, size);
    if (!code && rename(temporary_path, resolved_path) != 0) code = errno;
    if (!code) return VC_OK;
    unlink(temporary_path);
    return set_errno_error(error, code);
}
