#include "device/program_cache.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <cstdlib>
#include <functional>
#include <map>
#include <utility>

#include "support/error.h"
#include "support/files.h"

namespace clcnn {
namespace {

namespace fs = std::filesystem;

// Raise this when the layout of an entry or the effect of a BinaryPatch changes.
constexpr int kFormat = 1;
constexpr std::size_t kDigestLength = 32;

std::string digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

// An entry is this checksum, then the binary. It covers the key, so an entry under a wrong name is a miss.
std::string checksum(const std::string& key, std::string_view binary) {
  return digest(key + digest(binary));
}

}  // namespace

fs::path cache_folder() {
  const char* chosen = std::getenv("XDG_CACHE_HOME");
  if (chosen != nullptr && fs::path(chosen).is_absolute()) return fs::path(chosen) / "clcnn";
  const char* home = std::getenv("HOME");
  return home != nullptr && *home != '\0' ? fs::path(home) / ".cache" / "clcnn" : fs::path();
}

ProgramCache::ProgramCache(fs::path folder, std::uintmax_t capacity)
    : folder_(std::move(folder)), capacity_(capacity) {}

std::string ProgramCache::key(std::initializer_list<std::string_view> parts) {
  std::string digests = std::to_string(kFormat);
  for (const std::string_view part : parts) digests += digest(part);
  return digest(digests);
}

std::optional<std::string> ProgramCache::load(const std::string& key) const {
  if (folder_.empty()) return std::nullopt;
  std::string entry;
  try {
    entry = read_file(folder_ / key, capacity_);
  } catch (const Error&) {
    return std::nullopt;
  }
  if (entry.size() < kDigestLength) return std::nullopt;
  std::string binary = entry.substr(kDigestLength);
  if (!entry.starts_with(checksum(key, binary))) return std::nullopt;
  std::error_code ignored;
  fs::last_write_time(folder_ / key, fs::file_time_type::clock::now(), ignored);
  return binary;
}

void ProgramCache::store(const std::string& key, std::string_view binary) const {
  if (folder_.empty()) return;
  const std::scoped_lock lock(storing_);
  try {
    fs::create_directories(folder_);
    OutputFile file(folder_ / key, /*force=*/true);
    file.stage(checksum(key, binary).append(binary));
    file.commit();
    trim();
  } catch (const std::runtime_error&) {
    // The next run compiles again.
  }
}

void ProgramCache::trim() const {
  std::multimap<fs::file_time_type, fs::directory_entry, std::greater<>> newest_first;
  std::error_code gone;  // another run may be trimming too
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    newest_first.emplace(entry.last_write_time(gone), entry);
  }
  std::uintmax_t total = 0;
  for (const auto& [time, entry] : newest_first) {
    const std::uintmax_t size = entry.file_size(gone);
    if (gone) continue;
    total += size;
    if (total > capacity_) fs::remove(entry, gone);
  }
}

}  // namespace clcnn
