// Started by root, sshd wants an account named sshd and the folder /var/empty to drop its privileges into. Preloaded
// into the tests' own sshd, this offers `nobody` and a temporary folder instead, so that the tests change nothing on
// the machine.

#include <dlfcn.h>
#include <pwd.h>

#include <cstdlib>
#include <cstring>

namespace {

template <class Function>
Function* original(Function* /*ours*/, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

const char* redirected(const char* path) {
  return std::strcmp(path, "/var/empty") == 0 ? std::getenv("EMPTY_FOLDER") : path;
}

}  // namespace

extern "C" {

passwd* getpwnam(const char* name) {
  return original(getpwnam, "getpwnam")(std::strcmp(name, "sshd") == 0 ? "nobody" : name);
}

int chroot(const char* path) { return original(chroot, "chroot")(redirected(path)); }

int stat(const char* path, void* status) { return original(stat, "stat")(redirected(path), status); }

// What stat() is in programs built against glibc before 2.33.
// NOLINTNEXTLINE(bugprone-reserved-identifier): it stands in for glibc's own
int __xstat(int version, const char* path, void* status) {
  return original(__xstat, "__xstat")(version, redirected(path), status);
}
}
