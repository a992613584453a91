// Loaded into the built program with LD_PRELOAD, this causes the fault that CLCNN_TEST_FAULT names.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <string_view>
#include <thread>

namespace {

bool wanted(std::string_view fault) {
  const char* name = std::getenv("CLCNN_TEST_FAULT");
  return name != nullptr && name == fault;
}

template <typename Function>
Function* real(Function* /*ours*/, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

cl_platform_id empty_platform() {
  static int handle = 0;
  return reinterpret_cast<cl_platform_id>(&handle);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
cl_int clGetPlatformIDs(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
  const auto list = real(clGetPlatformIDs, "clGetPlatformIDs");
  if (!wanted("empty first platform")) return list(room, platforms, count);
  if (platforms != nullptr) *platforms++ = empty_platform();
  const cl_int status = list(room == 0 ? 0 : room - 1, platforms, count);
  if (count != nullptr) ++*count;
  return status;
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id* devices,
                      cl_uint* count) {
  if (platform == empty_platform()) return CL_DEVICE_NOT_FOUND;
  return real(clGetDeviceIDs, "clGetDeviceIDs")(platform, type, room, devices, count);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint axes, const size_t* offset,
                              const size_t* threads, const size_t* group, cl_uint count,
                              const cl_event* before, cl_event* event) {
  const cl_int status = real(clEnqueueNDRangeKernel, "clEnqueueNDRangeKernel")(
      queue, kernel, axes, offset, threads, group, count, before, event);
  if (wanted("wait for each kernel")) real<decltype(clFinish)>(nullptr, "clFinish")(queue);
  if (wanted("slow device")) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  return status;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* status) {
  if (!wanted("allocation"))
    return real(clCreateBuffer, "clCreateBuffer")(context, flags, size, host, status);
  *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return nullptr;
}

// On a CPU, a run without validation builds one program to train and then one to score.
cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                      void (*notify)(cl_program, void*), void* data) {
  static int builds = 0;
  const bool scoring = ++builds == 2;
  if (wanted("kill at the third build") && builds == 3) std::raise(SIGKILL);
  if (wanted("build") || (scoring && wanted("build for scoring"))) return CL_BUILD_PROGRAM_FAILURE;
  if (wanted("signal while compiling") || (scoring && wanted("signal while scoring"))) {
    std::raise(SIGTERM);
    for (;;) pause();
  }
  return real(clBuildProgram, "clBuildProgram")(program, count, devices, options, notify, data);
}

int fsync(int descriptor) {
  struct stat file{};
  if (!wanted("full disk") || fstat(descriptor, &file) != 0 || file.st_size == 0)
    return real(fsync, "fsync")(descriptor);
  errno = ENOSPC;
  return -1;
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
