#include "device/pocl.h"

#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "device/program_cache.h"

namespace clcnn {
namespace {

namespace fs = std::filesystem;

constexpr const char* kCacheVariable = "POCL_CACHE_DIR";
constexpr std::size_t kProgramsKept = 200;

// Empty for a folder that another run has just removed.
std::vector<fs::directory_entry> entries_of(const fs::path& folder) {
  std::vector<fs::directory_entry> entries;
  std::error_code error;
  for (fs::directory_iterator next(folder, error); !error && next != fs::directory_iterator();
       next.increment(error)) {
    entries.push_back(*next);
  }
  return entries;
}

// PoCL renames finished files into place, so a new one is whole. A seal beside it records its size and time.
void check_seal(const fs::directory_entry& file) {
  std::error_code ignored;
  const std::string state =
      fmt::format("{} {}", file.file_size(ignored), file.last_write_time(ignored).time_since_epoch().count());
  const fs::path seal = file.path().string() + ".seal";
  std::ifstream sealed(seal);
  if (!sealed) {
    std::ofstream(seal) << state;
    return;
  }
  std::string recorded;
  std::getline(sealed, recorded);
  if (recorded == state) return;
  fs::remove(file, ignored);
  fs::remove(seal, ignored);
}

void check_seals(const fs::path& folder) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : entries_of(folder)) {
    if (entry.is_directory(ignored) && !entry.is_symlink(ignored)) {
      check_seals(entry);
    } else if (entry.path().extension() == ".so" || entry.path().filename() == "program.bc") {
      check_seal(entry);
    }
  }
}

fs::file_time_type last_use(const fs::directory_entry& program) {
  std::error_code absent;
  const fs::file_time_type time = fs::last_write_time(program.path() / "last_accessed", absent);
  return absent ? program.last_write_time(absent) : time;
}

bool make_writable(const fs::path& folder) {
  std::error_code ignored;
  fs::create_directories(folder, ignored);
  return fs::is_directory(folder, ignored) && access(folder.c_str(), W_OK | X_OK) == 0;
}

class CacheKeeper {
 public:
  CacheKeeper() {
    if (const char* chosen = std::getenv(kCacheVariable)) {
      if (!make_writable(chosen)) use_temporary();
    } else if (const fs::path base = cache_folder(); !base.empty() && make_writable(base / "pocl")) {
      tended_ = base / "pocl";
      tend_pocl_cache(tended_, kProgramsKept);
      setenv(kCacheVariable, tended_.c_str(), 1);
    } else {
      use_temporary();
    }
  }
  ~CacheKeeper() {
    std::error_code ignored;
    if (!temporary_.empty()) fs::remove_all(temporary_, ignored);
    if (tended_.empty()) return;
    // Seals what this run compiled.
    for (const fs::directory_entry& shelf : entries_of(tended_)) {
      for (const fs::directory_entry& program : entries_of(shelf)) {
        if (last_use(program) >= start_) check_seals(program);
      }
    }
  }
  CacheKeeper(const CacheKeeper&) = delete;
  CacheKeeper& operator=(const CacheKeeper&) = delete;

 private:
  void use_temporary() {
    std::error_code ignored;
    std::string name = fs::temp_directory_path(ignored) / "clcnn-pocl-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) return;
    temporary_ = name;
    setenv(kCacheVariable, name.c_str(), 1);
  }

  fs::path tended_;
  fs::path temporary_;
  // Early, since a file system's clock may be coarse.
  fs::file_time_type start_ = fs::file_time_type::clock::now() - std::chrono::seconds(3);
};

}  // namespace

bool is_pocl(const DeviceEntry& device) {
  return device.platform == "Portable Computing Language";
}

void prepare_pocl_cache() {
  // Static, because PoCL reads the variable once and uses the folder until the process ends.
  static const CacheKeeper keeper;
}

void limit_pocl_threads(std::size_t threads) {
  setenv("POCL_MAX_PTHREAD_COUNT", std::to_string(threads).c_str(), 0);
}

// A program is a folder two levels down. Files at the top are scratch, of which every build leaves one.
void tend_pocl_cache(const fs::path& folder, std::size_t programs) {
  const auto yesterday = fs::file_time_type::clock::now() - std::chrono::hours(24);
  std::multimap<fs::file_time_type, fs::path, std::greater<>> newest_first;
  std::error_code ignored;
  for (const fs::directory_entry& entry : entries_of(folder)) {
    if (entry.is_symlink(ignored)) continue;
    if (entry.is_directory(ignored)) {
      for (const fs::directory_entry& program : entries_of(entry))
        newest_first.emplace(last_use(program), program);
    } else if (entry.last_write_time(ignored) < yesterday) {
      fs::remove(entry, ignored);
    }
  }
  std::size_t seen = 0;
  for (const auto& [time, program] : newest_first) {
    if (++seen > programs) fs::remove_all(program, ignored);
  }
  check_seals(folder);
}

}  // namespace clcnn
