#include "support/lock.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "support/error.h"

namespace clcnn {
namespace {

namespace fs = std::filesystem;

bool is_named(int descriptor, const fs::path& path) {
  struct stat held{};
  struct stat named{};
  return ::fstat(descriptor, &held) == 0 && ::stat(path.c_str(), &named) == 0 &&
         held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

}  // namespace

OutputLock::OutputLock(const fs::path& output) : path_(fs::weakly_canonical(fs::absolute(output))) {
  path_.replace_filename(fmt::format(".{}.lock", path_.filename().string()));
  for (;;) {
    descriptor_ = ::open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (descriptor_ < 0) {
      throw InputError(fmt::format("{}: cannot be written ({}); choose another output", path_.string(),
                                   std::strerror(errno)));
    }
    // Any other failure is that of a file system without locks, which is no reason to refuse a run.
    if (::flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      ::close(descriptor_);
      throw InputError(fmt::format("{}: another run is writing this; wait for it, or choose another with -o",
                                   output.string()));
    }
    // The last holder may have removed the file between the two calls.
    if (is_named(descriptor_, path_)) return;
    ::close(descriptor_);
  }
}

OutputLock::~OutputLock() {
  ::unlink(path_.c_str());
  ::close(descriptor_);
}

}  // namespace clcnn
