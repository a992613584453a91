#include "fetch/fetch.h"

#include <fmt/core.h>

#include <algorithm>
#include <list>

#include "support/error.h"
#include "support/files.h"

namespace clcnn {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t kMaxReceiptBytes = 1 << 16;

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

// Where only an archive has a published checksum, those of its files are kept beside them, as sha256sum lists
// them.
std::string receipt_name(const SetArchive& archive) {
  return archive.name.substr(0, archive.name.find('.')) + ".sha256";
}

std::string receipt_line(const std::string& name, std::string_view content) {
  return fmt::format("{}  {}\n", sha256(content), name);
}

// The first folder on the way to this one that does not exist.
fs::path first_missing(fs::path folder) {
  while (!is_there(folder.parent_path())) folder = folder.parent_path();
  return folder;
}

}  // namespace

Fetch::Fetch(PublicSet set, fs::path folder, bool force)
    : set_(std::move(set)), folder_(std::move(folder)), force_(force) {
  folder_ = (fs::absolute(folder_) / "").lexically_normal().parent_path();
  if (is_there(folder_) && !fs::is_directory(folder_)) {
    throw InputError(folder_.string() + ": is not a folder; give -o a folder's name");
  }
  for (const SetArchive& archive : set_.archives) {
    for (const SetFile& file : archive.files) {
      if (is_in_place(archive, file)) continue;
      if (is_there(folder_ / file.name) && !force_) {
        throw InputError(
            fmt::format("{}: exists, but fails the check for {}; use -o DIR, or --force to replace it",
                        (folder_ / file.name).string(), set_.name));
      }
      check_writable(file.name);
      files_[file.name];
    }
  }
  if (!set_.names_file.empty() && !is_there(folder_ / set_.names_file)) {
    check_writable(set_.names_file);
    files_[set_.names_file] = set_.names;
  }
}

bool Fetch::is_in_place(const SetArchive& archive, const SetFile& file) const {
  const fs::path path = folder_ / file.name;
  if (!is_there(path) || readable_size(path) > archive.max_bytes) return false;
  const std::string content = read_file(path, archive.max_bytes);
  if (!file.sha256.empty()) return sha256(content) == file.sha256;
  const fs::path receipt = folder_ / receipt_name(archive);
  return is_there(receipt) && read_file(receipt, kMaxReceiptBytes).contains(receipt_line(file.name, content));
}

void Fetch::check_writable(const std::string& name) const {
  // Where a file can be made, so can a folder.
  const OutputFile trial(is_there(folder_) ? folder_ / name : first_missing(folder_), force_);
}

std::size_t Fetch::download(const FetchObserver& observer) {
  std::size_t received = 0;
  const auto is_wanted = [this](const SetFile& file) { return files_.contains(file.name); };
  for (const SetArchive& archive : set_.archives) {
    if (std::ranges::any_of(archive.files, is_wanted)) received += download_archive(archive, observer);
  }
  return received;
}

std::size_t Fetch::download_archive(const SetArchive& archive, const FetchObserver& observer) {
  for (auto home = set_.homes.begin();; ++home) {
    const std::string url = *home + (home->ends_with('/') ? "" : "/") + archive.name;
    observer.note("downloading " + url);
    try {
      const std::string bytes = clcnn::download(url, archive.max_bytes, observer.progress);
      std::string receipt;
      for (auto& [name, content] : unpack(archive, bytes)) {
        if (!archive.md5.empty()) receipt += receipt_line(name, content);
        if (files_.contains(name)) files_[name] = std::move(content);
      }
      const std::string name = receipt_name(archive);
      if (!receipt.empty() && (force_ || !is_there(folder_ / name))) files_[name] = receipt;
      return bytes.size();
    } catch (const SystemError& error) {
      if (home + 1 == set_.homes.end()) {
        throw SystemError(
            fmt::format("{}: {}; nothing was written: try again, or use --mirror URL", url, error.what()));
      }
      observer.note(fmt::format("note: {}; trying the set's next home", error.what()));
    }
  }
}

void Fetch::save() const {
  std::error_code error;
  const bool made = fs::create_directories(folder_, error);
  if (error) {
    throw SystemError(fmt::format("{}: cannot be made ({}); use -o DIR", folder_.string(), error.message()));
  }
  try {
    std::list<OutputFile> outputs;
    for (const auto& [name, content] : files_) outputs.emplace_back(folder_ / name, force_).stage(content);
    for (OutputFile& output : outputs) output.commit();
  } catch (const Error&) {
    // An empty folder would hide a set of that name in the system's folders.
    if (made) fs::remove(folder_, error);
    throw;
  }
}

}  // namespace clcnn
