#include <algorithm>
#include <string>

#include "device/choice.h"
#include "device/opencl.h"
#include "device/pocl.h"
#include "support/error.h"

namespace clcnn {
namespace {

// Drivers pad their names with spaces and zero bytes.
std::string unpadded(std::string text) {
  constexpr std::string_view kPadding(" \t\n\0", 4);
  text.erase(text.find_last_not_of(kPadding) + 1);
  return text.erase(0, text.find_first_not_of(kPadding));
}

int nvidia_architecture(const cl::Device& device) {
  if (!device.getInfo<CL_DEVICE_EXTENSIONS>().contains("cl_nv_device_attribute_query")) return 0;
  return static_cast<int>(10 * device.getInfo<CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV>() +
                          device.getInfo<CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV>());
}

DeviceEntry::Kind kind_of(const cl::Device& device) {
  using Kind = DeviceEntry::Kind;
  const cl_device_type type = device.getInfo<CL_DEVICE_TYPE>();
  if ((type & CL_DEVICE_TYPE_CPU) != 0) return Kind::Cpu;
  if ((type & CL_DEVICE_TYPE_GPU) == 0) return Kind::Other;
  cl_bool shares_memory = CL_FALSE;
  device.getInfo(CL_DEVICE_HOST_UNIFIED_MEMORY, &shares_memory);
  return shares_memory == CL_TRUE ? Kind::IntegratedGpu : Kind::DiscreteGpu;
}

DeviceEntry describe(const cl::Platform& platform, const cl::Device& device) {
  const DeviceEntry::Kind kind = kind_of(device);
  const std::size_t max_group_size = std::min(device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>(),
                                              device.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>().at(0));
  const DeviceTraits traits{
      .name = unpadded(device.getInfo<CL_DEVICE_NAME>()),
      .is_cpu = kind == DeviceEntry::Kind::Cpu,
      .compute_units = static_cast<int>(device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>()),
      .vector_width = std::max(1, static_cast<int>(device.getInfo<CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT>())),
      .max_group_size = static_cast<int>(max_group_size),
      .local_memory = device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>(),
      .global_memory = device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>(),
      .max_allocation = device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>(),
      .has_fp64 = device.getInfo<CL_DEVICE_EXTENSIONS>().contains("cl_khr_fp64"),
      .nvidia_architecture = nvidia_architecture(device)};
  return {.traits = traits,
          .platform = unpadded(platform.getInfo<CL_PLATFORM_NAME>()),
          .driver = unpadded(device.getInfo<CL_DRIVER_VERSION>()),
          .kind = kind,
          .clock_mhz = static_cast<int>(device.getInfo<CL_DEVICE_MAX_CLOCK_FREQUENCY>())};
}

void add_devices(const cl::Platform& platform, FoundDevices& found) {
  try {
    std::vector<cl::Device> devices;
    platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
    for (const cl::Device& device : devices) {
      if (device.getInfo<CL_DEVICE_AVAILABLE>() == CL_FALSE) continue;
      found.entries.push_back(describe(platform, device));
      found.handles.push_back(device);
    }
  } catch (const cl::Error&) {
    // A driver that is installed without its hardware must not hide the others.
  }
}

std::vector<cl::Platform> find_platforms() {
  std::vector<cl::Platform> platforms;
  try {
    cl::Platform::get(&platforms);
  } catch (const cl::Error& error) {
    if (error.err() != CL_PLATFORM_NOT_FOUND_KHR)
      throw opencl_failure("list the OpenCL drivers", error.err());
  }
  return platforms;
}

}  // namespace

FoundDevices find_devices() {
  prepare_pocl_cache();
  FoundDevices found;
  for (const cl::Platform& platform : find_platforms()) add_devices(platform, found);
  if (found.entries.empty()) {
    throw SystemError(
        "no OpenCL device found; install your GPU's OpenCL driver, or PoCL to use the CPU "
        "(Debian and Ubuntu: sudo apt install pocl-opencl-icd)");
  }
  found.entries[choose_device(found.entries, "")].is_default = true;
  return found;
}

std::vector<DeviceEntry> list_devices() {
  return find_devices().entries;
}

}  // namespace clcnn
