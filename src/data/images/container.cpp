#include "data/images/container.h"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>

namespace clcnn {
namespace {

using namespace std::string_view_literals;

[[noreturn]] void cut_short() {
  throw InputError("is cut short; copy it again");
}

[[noreturn]] void unsupported(std::string_view feature) {
  throw InputError(
      fmt::format("is {}, which is not supported; save it as PNG or as an ordinary JPEG", feature));
}

std::string_view bytes_at(std::string_view file, std::size_t at, std::size_t size) {
  if (at > file.size() || size > file.size() - at) cut_short();
  return file.substr(at, size);
}

std::uint32_t big_endian(std::string_view file, std::size_t at, std::size_t size) {
  std::uint32_t value = 0;
  for (const char byte : bytes_at(file, at, size)) value = value << 8 | static_cast<unsigned char>(byte);
  return value;
}

std::uint32_t little_endian(std::string_view file, std::size_t at, std::size_t size) {
  return std::byteswap(big_endian(file, at, size)) >> (32 - 8 * size);
}

// Refuses before the decoder allocates anything. No file holds more than `densest` pixels in a byte.
void check_size(std::string_view file, double width, double height, double densest) {
  if (width * height > kMaxImagePixels) {
    throw InputError(fmt::format("has {}x{} pixels, over the limit of {} million; shrink it", width, height,
                                 kMaxImagePixels / 1'000'000));
  }
  if (width * height == 0) throw InputError("has no pixels; remove it");
  if (width * height > densest * file.size()) cut_short();
}

std::string_view check_png(std::string_view file) {
  constexpr double kDensest = 8 * 1032;  // one bit each, at deflate's best ratio
  std::string_view exif;
  for (std::size_t at = 8;;) {
    const std::size_t size = big_endian(file, at, 4);
    const std::string_view chunk = bytes_at(file, at + 4, size + 4);
    if (big_endian(file, at + 8 + size, 4) !=
            crc32_z(0, reinterpret_cast<const Bytef*>(chunk.data()), chunk.size()) &&
        chunk[0] <= 'Z') {  // a chunk with a small initial may be ignored
      throw InputError("is damaged (a PNG checksum is wrong); copy it again");
    }
    if (chunk.starts_with("CgBI")) unsupported("a PNG in Apple's CgBI form");
    if (chunk.starts_with("IHDR"))
      check_size(file, big_endian(chunk, 4, 4), big_endian(chunk, 8, 4), kDensest);
    if (chunk.starts_with("eXIf")) exif = chunk.substr(4);
    if (chunk.starts_with("IEND")) return exif;
    at += size + 12;
  }
}

void check_jpeg_frame(std::string_view file, std::uint32_t marker, std::string_view frame) {
  constexpr double kDensest = 8 * 64;  // a bit for each block
  if (marker >= 0xC9) unsupported("a JPEG with arithmetic coding");
  if (marker > 0xC2) unsupported("a lossless or hierarchical JPEG");
  if (big_endian(frame, 0, 1) != 8) unsupported("a JPEG of 12 bits");
  check_size(file, big_endian(frame, 3, 2), big_endian(frame, 1, 2), kDensest);
}

std::string_view check_jpeg(std::string_view file) {
  constexpr std::string_view kExif = "Exif\0\0"sv;
  std::string_view exif;
  for (std::size_t at = 2;;) {
    at = file.find_first_not_of('\xFF', file.find('\xFF', at));
    const std::uint32_t marker = big_endian(file, at, 1);
    if (marker == 0xDA) {
      // The decoder would fill in the rest of a picture that never ends.
      if (file.find("\xFF\xD9", at) == std::string_view::npos) cut_short();
      return exif;
    }
    const std::size_t size = std::max(big_endian(file, at + 1, 2), 2U);
    const std::string_view segment = bytes_at(file, at + 3, size - 2);
    if (marker == 0xE1 && exif.empty() && segment.starts_with(kExif)) exif = segment.substr(kExif.size());
    const bool is_table = marker == 0xC4 || marker == 0xCC;
    if (marker >= 0xC0 && marker <= 0xCF && !is_table) check_jpeg_frame(file, marker, segment);
    at += size + 1;
  }
}

std::string_view check_bmp(std::string_view file) {
  const std::uint32_t start = little_endian(file, 10, 4);
  const std::uint32_t header = little_endian(file, 14, 4);
  if (header < 40) unsupported("a BMP with an OS/2 header");  // the decoder loses the end of its palette
  const auto size_at = [&](std::size_t at) {
    return std::abs(std::int64_t{static_cast<std::int32_t>(little_endian(file, at, 4))});
  };
  const std::uint32_t bits = little_endian(file, 28, 2);
  const std::uint32_t compression = little_endian(file, 30, 4);
  if (compression == 1 || compression == 2) unsupported("a BMP with run-length (RLE) compression");
  if (compression > 3) unsupported("a BMP that wraps a PNG or a JPEG");
  const std::uint32_t masks = compression == 3 && header == 40 ? 12 : 0;
  if (bits > 8 && start > 14 + header + masks) unsupported("a true-colour BMP that also has a palette");
  check_size(file, size_at(18), size_at(22), 8);
  bytes_at(file, start,
           ((size_at(18) * bits + 31) / 32 * 4) * (size_at(22) - 1) + (size_at(18) * bits + 7) / 8);
  return {};
}

std::string_view refuse_heic(std::string_view /*file*/) {
  throw InputError(
      "is HEIC, which is not supported; convert it with `heif-convert IN.heic OUT.jpg`, from the "
      "package libheif-examples");
}

struct Format {
  std::size_t offset;
  std::string_view signature;
  std::string_view name;
  std::string_view (*check)(std::string_view) = nullptr;
};

constexpr std::array<Format, 13> kFormats = {{{0, "\x89PNG\r\n\x1A\n", "PNG", check_png},
                                              {0, "\xFF\xD8\xFF", "JPEG", check_jpeg},
                                              {0, "BM", "BMP", check_bmp},
                                              {4, "ftyphei", "HEIC", refuse_heic},
                                              {4, "ftyphev", "HEIC", refuse_heic},
                                              {4, "ftypmif1", "HEIC", refuse_heic},
                                              {4, "ftypavi", "AVIF"},
                                              {8, "WEBP", "WebP"},
                                              {0, "GIF8", "GIF"},
                                              {0, "II*\0"sv, "TIFF"},
                                              {0, "MM\0*"sv, "TIFF"},
                                              {4, "JXL ", "JPEG XL"},
                                              {4, "jP  ", "JPEG 2000"}}};

const Format* format_of(std::string_view file) {
  // Text may start with BM, but holds no zero where a bitmap's header gives its own size.
  if (file.starts_with("BM") && file.size() > 17 && file[17] != 0) return nullptr;
  const auto* const found = std::ranges::find_if(kFormats, [&](const Format& format) {
    return file.substr(std::min(format.offset, file.size())).starts_with(format.signature);
  });
  return found == kFormats.end() ? nullptr : found;
}

}  // namespace

bool has_image_signature(std::string_view head) {
  return format_of(head) != nullptr;
}

std::string_view check_container(std::string_view file) {
  if (file.empty()) throw InputError("is empty; remove it, or copy it again");
  const Format* const format = format_of(file);
  if (format == nullptr) throw InputError("is not a PNG, JPEG or BMP image; remove or convert it");
  if (format->check == nullptr) unsupported(format->name);
  return format->check(file);
}

}  // namespace clcnn
