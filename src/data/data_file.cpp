#include "data/data_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "support/error.h"
#include "support/system.h"

namespace clcnn {
namespace {

SystemError no_room(const std::string& folder) {
  return SystemError{fmt::format(
      "{}: cannot hold the samples that do not fit in memory ({}); set TMPDIR to a writable folder with room",
      folder, std::strerror(errno))};
}

SystemError unreadable(const std::string& name, const char* cause) {
  return SystemError{
      fmt::format("{}: cannot be read any more ({}); leave the data as it is during a run", name, cause)};
}

std::chrono::nanoseconds last_write(int descriptor) {
  struct stat status{};
  ::fstat(descriptor, &status);
  return std::chrono::seconds(status.st_mtim.tv_sec) + std::chrono::nanoseconds(status.st_mtim.tv_nsec);
}

}  // namespace

void check_data_size(const std::filesystem::path& path, double bytes) {
  if (bytes > 0x1p42)
    throw InputError(path.string() + ": holds more than the limit of 4 TiB; use a part of the data");
}

DataFile::DataFile(const std::filesystem::path& path)
    : name_(path), descriptor_(::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) {
    throw InputError(
        fmt::format("{}: cannot be opened ({}); check its permissions", name_, std::strerror(errno)));
  }
  written_ = last_write(descriptor_);
}

// /tmp is often in memory.
DataFile::DataFile() : name_(environment("TMPDIR", "/var/tmp")) {
  std::string path = name_ + "/clcnn-XXXXXX";
  descriptor_ = ::mkostemp(path.data(), O_CLOEXEC);
  if (descriptor_ < 0) throw no_room(name_);
  ::unlink(path.c_str());
}

DataFile::~DataFile() {
  ::close(descriptor_);
}

void DataFile::announce(std::uint64_t offset, std::size_t bytes) const {
  ::posix_fadvise(descriptor_, static_cast<off_t>(offset), static_cast<off_t>(bytes), POSIX_FADV_WILLNEED);
}

void DataFile::read(std::uint64_t offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::pread(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count <= 0) throw unreadable(name_, count == 0 ? "it has shrunk" : std::strerror(errno));
    offset += count;
    bytes = bytes.subspan(count);
  }
}

void DataFile::check_unchanged() const {
  if (written_ && last_write(descriptor_) != *written_) throw unreadable(name_, "it has changed");
}

std::uint64_t DataFile::append(std::span<const std::byte> bytes) {
  const std::uint64_t start = end_.fetch_add(bytes.size());
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count =
        ::pwrite(descriptor_, &bytes[done], bytes.size() - done, static_cast<off_t>(start + done));
    if (count < 0) throw no_room(name_);
    done += count;
  }
  return start;
}

}  // namespace clcnn
