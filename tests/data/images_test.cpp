#include <gtest/gtest.h>
#include <zlib.h>

#include <map>

#include "data/dataset.h"
#include "data/images/batch.h"
#include "data/images/image.h"
#include "data/pictures.h"
#include "support/expect_error.h"
#include "support/temp_folder.h"

namespace clcnn {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using Bytes = std::vector<std::uint8_t>;
using Labels = std::vector<std::int32_t>;
using Texts = std::vector<std::string>;

std::string big_endian(std::size_t value) {
  std::string bytes;
  for (const int shift : {24, 16, 8, 0}) bytes += static_cast<char>(value >> shift);
  return bytes;
}

std::string png_chunk(const std::string& type, const std::string& content) {
  const std::string body = type + content;
  return big_endian(content.size()) + body +
         big_endian(crc32(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
}

// A picture of one row, in the kinds that stb cannot write.
std::string png_row(int width, char depth, char kind, const std::string& row,
                    const std::string& palette = "") {
  const std::string unfiltered = '\0' + row;
  uLongf size = compressBound(unfiltered.size());
  std::string packed(size, 0);
  compress(reinterpret_cast<Bytef*>(packed.data()), &size, reinterpret_cast<const Bytef*>(unfiltered.data()),
           unfiltered.size());
  return "\x89PNG\r\n\x1a\n" +
         png_chunk("IHDR", big_endian(width) + big_endian(1) + std::string{depth, kind, 0, 0, 0}) + palette +
         png_chunk("IDAT", packed.substr(0, size)) + png_chunk("IEND", "");
}

class Images : public testing::Test {
 protected:
  [[nodiscard]] Image load(const std::string& bytes) const {
    folder.write("picture.png", bytes);
    return load_image(folder / "picture.png");
  }

  [[nodiscard]] std::unique_ptr<Dataset> open(ReadOptions options = {}) {
    options.note = [this](const std::string& line) { notes += line + '\n'; };
    return open_dataset(folder.path(), options);
  }

  TempFolder folder;
  std::string notes;
};

TEST_F(Images, ShowsWhiteBehindTransparency) {
  EXPECT_EQ(load(png({2, 1, 4, {10, 20, 30, 255, 0, 0, 255, 51}})).pixels,
            (Bytes{10, 20, 30, 204, 204, 255}));
  EXPECT_EQ(load(png({2, 1, 2, {10, 255, 10, 0}})).pixels, (Bytes{10, 255}));
  EXPECT_EQ(load(png({1, 1, 3, {7, 7, 7}})).channels, 1);
}

TEST_F(Images, ReadsSixteenBitsAndPalettes) {
  EXPECT_EQ(load(png_row(2, 16, 0, "\x12\x34\xff\xff")).pixels, (Bytes{0x12, 255}));
  EXPECT_EQ(load(png_row(2, 4, 3, "\x10", png_chunk("PLTE", "\1\2\3\4\5\6"))).pixels,
            (Bytes{4, 5, 6, 1, 2, 3}));
}

TEST_F(Images, FollowsTheExifOrientation) {
  const std::vector<Bytes> upright = {{1, 2, 3, 4, 5, 6}, {3, 2, 1, 6, 5, 4}, {6, 5, 4, 3, 2, 1},
                                      {4, 5, 6, 1, 2, 3}, {1, 4, 2, 5, 3, 6}, {4, 1, 5, 2, 6, 3},
                                      {6, 3, 5, 2, 4, 1}, {3, 6, 2, 5, 1, 4}};
  Image stored{3, 2, 1, upright[0]};
  for (std::uint8_t& value : stored.pixels) value *= 40;
  for (char orientation = 1; orientation <= 8; ++orientation) {
    const std::string exif = "\xFF\xE1\0\x22"s + "Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"s +
                             orientation + std::string(6, 0);
    Image image = load(jpeg(stored).insert(2, exif));
    for (std::uint8_t& value : image.pixels) value = (value + 20) / 40;
    EXPECT_EQ(image.pixels, upright[orientation - 1]) << int{orientation};
    EXPECT_EQ(image.width, orientation <= 4 ? 3 : 2);
  }
}

TEST_F(Images, RefusesEveryFileThatIsCutShort) {
  const Image image{4, 3, 3, Bytes(36, 9)};
  for (const std::string& whole : {png(image), jpeg(image), bmp(image)}) {
    EXPECT_EQ(load(whole).width, 4);
    for (std::size_t size = 0; size < whole.size(); ++size) {
      EXPECT_ERROR(load(whole.substr(0, size)), InputError, "picture.png: ") << size;
    }
  }
}

TEST_F(Images, NamesWhatItCannotRead) {
  EXPECT_ERROR(load("\0\0\0\x18"s + "ftypheic"), InputError, "heif-convert");
  EXPECT_ERROR(load("GIF89a"), InputError, "is GIF");
  std::string flipped = png({1, 1, 1, {9}});
  flipped[45] ^= 1;
  EXPECT_ERROR(load(flipped), InputError, "checksum");
  std::string boastful = bmp({1, 1, 3, {1, 2, 3}});
  boastful[19] = boastful[23] = 0x10;
  EXPECT_ERROR(load(boastful), InputError, "cut short");
  boastful[19] = boastful[23] = 0x70;
  EXPECT_ERROR(load(boastful), InputError, "over the limit");
}

TEST_F(Images, ReadsClassFoldersAndPassesOverStrayFiles) {
  folder.write("Train/é b/deep/1.JPG", png({1, 1, 3, {1, 2, 3}}));
  folder.write("Train/a/no extension", bmp({1, 1, 3, {4, 4, 4}}));
  folder.write("test/é b/2.png", png({1, 1, 1, {5}}));
  folder.write("val/a/3.png", png({1, 1, 1, {6}}));
  for (const char* stray : {"a/.DS_Store", "a/Thumbs.db", "a/._1.png", "a/notes.txt", "__MACOSX/a/1.png"}) {
    folder.write("Train/"s + stray, "BMW, and other text that is no picture");
  }
  const auto set = open();
  EXPECT_EQ(set->class_names(), (Texts{"a", "é b"}));
  EXPECT_EQ(std::get<Bytes>(set->read(Part::Train).values), (Bytes{4, 4, 4, 1, 2, 3}));
  EXPECT_EQ(set->read(Part::Test).labels, Labels{1});
  EXPECT_EQ(std::get<Bytes>(set->read_validation().values), (Bytes{6, 6, 6}));
  EXPECT_EQ(notes, "");
}

TEST_F(Images, NamesEveryUnreadableFileAndSkipsOnlyIfAsked) {
  for (const char* name : {"a/1.png", "b/2.png"}) folder.write(name, png({1, 1, 1, {5}}));
  folder.write("a/bad.png", "");
  folder.write("b/worse.jpg", jpeg({1, 1, 1, {5}}).substr(0, 200));
  EXPECT_ERROR(open()->read(Part::Train), InputError, "--skip-unreadable");
  EXPECT_TRUE(notes.find("bad.png") < notes.find("worse.jpg") && notes.contains("worse.jpg"));
  EXPECT_EQ(open({.skip_unreadable = true})->read(Part::Train).labels, (Labels{0, 1}));
  folder.write("b/worst.jpg", "<html>Not found</html>");
  EXPECT_ERROR(open({.skip_unreadable = true})->read(Part::Train), InputError, "too many");
  EXPECT_NE(notes.find("worst.jpg"), std::string::npos);
}

TEST_F(Images, FitsOtherSizesToTheInput) {
  folder.write("a/wide.png", png({4, 2, 1, {0, 9, 9, 0, 0, 9, 9, 0}}));
  folder.write("b/dot.png", png({1, 1, 3, {255, 0, 0}}));
  EXPECT_ERROR(open()->read(Part::Train), InputError, "set input");
  const Samples small = open({.input = Shape{1, {1, 1}}})->read(Part::Train);
  EXPECT_EQ(std::get<Bytes>(small.values), (Bytes{9, 76}));
  const Samples centred =
      open({.input = Shape{1, {1, 3}}, .center = true, .background = 1})->read(Part::Train);
  EXPECT_EQ(std::get<Bytes>(centred.values), (Bytes{0, 9, 9, 1, 76, 1}));
  EXPECT_EQ(small.hashes, centred.hashes);  // so the input's size moves no sample between the sets
}

TEST(Resizing, KeepsAFlatColourAtEverySize) {
  for (const int from : {1, 2, 7, 64, 333}) {
    for (const int to : {1, 3, 28, 65}) {
      const Image image = resized({from, 5, 1, Bytes(5 * static_cast<std::size_t>(from), 200)}, 9, to);
      EXPECT_EQ(image.pixels, Bytes(9 * static_cast<std::size_t>(to), 200)) << from << " to " << to;
    }
  }
}

TEST(PublicImages, DecodeOrAreRefusedByName) {
  const fs::path folder = fs::path(CLCNN_SOURCE_DIR) / "../shared/images";
  if (!fs::exists(folder)) GTEST_SKIP() << "needs " << folder;
  const std::map<std::string, std::string> refused = {{"pal4rle", "RLE"},      {"pal8rle", "RLE"},
                                                      {"pal8os2", "OS/2"},     {"rgb16-565pal", "palette"},
                                                      {"rgb24pal", "palette"}, {"testimgari", "arithmetic"}};
  for (const fs::path& path : find_images(folder)) {
    std::string name = path.stem().string();
    if (refused.contains(name)) {
      EXPECT_ERROR(load_image(path), InputError, refused.at(name));
      continue;
    }
    // PngSuite has most pictures both interlaced and not.
    if (name.starts_with("basi")) name[3] = 'n';
    EXPECT_EQ(load_image(path).pixels,
              load_image(path.parent_path() / (name + path.extension().string())).pixels)
        << path;
  }
}

TEST(PublicImages, ProgressiveCmykAndGreyJpegsLookLikeThePlainOnes) {
  const fs::path folder = fs::path(CLCNN_SOURCE_DIR) / "../shared/images/jpeg";
  if (!fs::exists(folder)) GTEST_SKIP() << "needs " << folder;
  for (const auto& [special, plain] : {std::pair{"testprog.jpg", "testorig.jpg"},
                                       {"pil_sample_cmyk.jpg", "pil_sample_rgb.jpg"},
                                       {"hopper_gray.jpg", "hopper.jpg"}}) {
    const Image image = load_image(folder / special);
    Bytes actual(image.pixels.size());
    Bytes expected(image.pixels.size());
    paste(image, image.shape(), actual);
    paste(load_image(folder / plain), image.shape(), expected);
    double error = 0;
    for (std::size_t i = 0; i < expected.size(); ++i) error += std::abs(actual[i] - expected[i]);
    EXPECT_LT(error / expected.size(), 5) << special;
  }
}

}  // namespace
}  // namespace clcnn
