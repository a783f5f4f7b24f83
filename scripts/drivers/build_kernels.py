"""Builds kernels on the only OpenCL device, for kernel_stats.py. It is Python so that Arm needs no cross-compiler.

The first line that it prints describes the device. Then it answers each line of JSON, with a kernel's `source`,
`options` and name, with its private memory and all that the driver printed.
"""

import ctypes
import json
import mmap
import os
import struct
import sys
import tempfile
from ctypes import byref, c_char_p, c_size_t, c_uint64, c_void_p

OPENCL = ctypes.CDLL("libOpenCL.so.1")
for maker in (OPENCL.clCreateContext, OPENCL.clCreateProgramWithSource, OPENCL.clCreateKernel):
    maker.restype = c_void_p
ALL_DEVICES, BUILD_LOG, PRIVATE_MEM_SIZE = 0xFFFFFFFF, 0x1183, 0x11B4
DEVICE_NAME, DEVICE_EXTENSIONS, MAX_WORK_GROUP_SIZE, LOCAL_MEM_SIZE = 0x102B, 0x1030, 0x1004, 0x1023
IMAGE_MAX_WIDTH, IMAGE_MAX_HEIGHT = 0x1011, 0x1012


def let_fences_succeed() -> None:
    """Uploading a program's constants makes a fence, and Mesa aborts since its stand-in for the GPU cannot export one.

    So two functions of libdrm are overwritten, in this process only.
    """
    return_zero = [0x52800000, 0xD65F03C0]  # mov w0, 0; ret
    give_descriptor = [0x528FFFE0, 0xB9000040]  # mov w0, 32767; str w0, [x2]
    libdrm, page = ctypes.CDLL("libdrm.so.2"), mmap.PAGESIZE
    for name, code in ("Export", give_descriptor + return_zero), ("Import", return_zero):
        address = ctypes.cast(libdrm[f"drmSyncobj{name}SyncFile"], c_void_p).value or 0
        everything = mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC
        ctypes.CDLL(None).mprotect(c_void_p(address - address % page), c_size_t(2 * page), everything)
        ctypes.memmove(address, struct.pack(f"<{len(code)}I", *code), 4 * len(code))


def only_device() -> c_void_p:
    platform, device = c_void_p(), c_void_p()
    OPENCL.clGetPlatformIDs(1, byref(platform), None)
    if not platform or OPENCL.clGetDeviceIDs(platform, c_uint64(ALL_DEVICES), 1, byref(device), None) != 0:
        sys.exit("the driver lists no device")
    return device


def described(device: c_void_p) -> dict[str, object]:
    def answer(query: int) -> bytes:
        room = ctypes.create_string_buffer(1 << 14)
        OPENCL.clGetDeviceInfo(device, query, c_size_t(len(room)), room, None)
        return room.raw.rstrip(b"\0")

    def number(query: int) -> int:
        return int.from_bytes(answer(query), "little")

    extensions = answer(DEVICE_EXTENSIONS).decode().split()
    return {"name": answer(DEVICE_NAME).decode(), "extensions": extensions, "opencl_c": 300,
            "half_arithmetic": "cl_khr_fp16" in extensions, "local_memory": number(LOCAL_MEM_SIZE),
            "max_work_group_size": number(MAX_WORK_GROUP_SIZE),
            "max_work_item_sizes": [number(MAX_WORK_GROUP_SIZE)] * 3,
            "image_max_width": number(IMAGE_MAX_WIDTH), "image_max_height": number(IMAGE_MAX_HEIGHT)}


def private_bytes(context: c_void_p, device: c_void_p, job: dict[str, str]) -> int:
    source = c_char_p(job["source"].encode())
    program = c_void_p(OPENCL.clCreateProgramWithSource(context, 1, byref(source), None, None))
    if OPENCL.clBuildProgram(program, 1, byref(device), job["options"].encode(), None, None) != 0:
        log = ctypes.create_string_buffer(1 << 20)
        OPENCL.clGetProgramBuildInfo(program, device, BUILD_LOG, c_size_t(len(log)), log, None)
        raise RuntimeError(log.value.decode(errors="replace"))
    kernel, size = c_void_p(OPENCL.clCreateKernel(program, job["kernel"].encode(), None)), c_uint64()
    if OPENCL.clGetKernelWorkGroupInfo(kernel, device, PRIVATE_MEM_SIZE, c_size_t(8), byref(size), None) != 0:
        raise RuntimeError(f"there is no kernel {job['kernel']}")
    OPENCL.clReleaseKernel(kernel)
    OPENCL.clReleaseProgram(program)
    return size.value


def main() -> None:
    replies = os.fdopen(os.dup(1), "w")
    let_fences_succeed()
    device = only_device()
    context = c_void_p(OPENCL.clCreateContext(None, 1, byref(device), None, None, None))
    print(json.dumps(described(device)), file=replies, flush=True)
    for line in sys.stdin:
        with tempfile.TemporaryFile() as printed:
            os.dup2(printed.fileno(), 1)
            os.dup2(printed.fileno(), 2)
            try:
                reply: dict[str, object] = {"private_bytes": private_bytes(context, device, json.loads(line))}
            except RuntimeError as error:
                reply = {"error": str(error)}
            ctypes.CDLL(None).fflush(None)
            printed.seek(0)
            print(json.dumps({**reply, "printed": printed.read().decode(errors="replace")}), file=replies, flush=True)


if __name__ == "__main__":
    main()
