// Loaded ahead of Oclgrind, this avoids the calls after which it loses track of what has been initialised.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

#include <cstring>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
// Of a fill, it remembers only the last byte. clcnn's patterns are one byte long.
cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void* pattern, size_t /*length*/,
                           size_t offset, size_t size, cl_uint count, const cl_event* before,
                           cl_event* event) {
  const std::vector<char> bytes(size, *static_cast<const char*>(pattern));
  return clEnqueueWriteBuffer(queue, buffer, CL_TRUE, offset, size, bytes.data(), count, before, event);
}

// After a write to a part of a buffer, it forgets the rest.
cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool /*blocking*/, size_t offset,
                            size_t size, const void* bytes, cl_uint count, const cl_event* before,
                            cl_event* event) {
  size_t whole = 0;
  clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof whole, &whole, nullptr);
  std::vector<char> contents(whole);
  clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, whole, contents.data(), count, before, nullptr);
  std::memcpy(contents.data() + offset, bytes, size);
  const auto write =
      reinterpret_cast<decltype(&clEnqueueWriteBuffer)>(dlsym(RTLD_NEXT, "clEnqueueWriteBuffer"));
  return write(queue, buffer, CL_TRUE, 0, whole, contents.data(), 0, nullptr, event);
}

// A new buffer would inherit the state of one that was freed.
cl_int clReleaseMemObject(cl_mem /*buffer*/) {
  return CL_SUCCESS;
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
