"""How Arm Compute Library builds its own kernel for one of our configurations, for `kernel_stats.sh --beside-arm`.

This is its leanest build: alpha is 1, nothing is added, and m and n are whole numbers of tiles. Ours decide all of that
at run time.
"""

from pathlib import Path

ELEMENT_TYPES = {"f32": "float", "f16_acc16": "half"}
FLAGS = {"interleave_lhs": "LHS_INTERLEAVE", "interleave_rhs": "RHS_INTERLEAVE",
         "export_to_image": "OPENCL_IMAGE_SUPPORT"}


def arm_build(sources: Path, config: str, dtype: str) -> dict[str, str] | None:
    """Nothing where the library has no such kernel in `gemm.cl`."""
    family, *settings = config.split()
    values = {name: int(value) for name, value in (setting.split("=") for setting in settings)}
    suffixes = {"native": ("", ""), "reshaped_only_rhs": ("_nt", "_t"), "reshaped": ("_lhs_t_rhs_nt", "_lhs_nt_rhs_t")}
    if family not in suffixes or dtype not in ELEMENT_TYPES:
        return None
    kernel = f"gemm_mm_{family}{suffixes[family][values.get('transpose_rhs', 0)]}"
    kernel += "_texture" if values.get("export_to_image") else ""
    defines = [kernel.upper(), "PARTIAL_STORE_M0=0", "PARTIAL_STORE_N0=0", "RHS_HEIGHT=64", "GPU_ARCH=0x300",
               "ARM_COMPUTE_OPENCL_FP16_ENABLED", f"DATA_TYPE={ELEMENT_TYPES[dtype]}",
               f"DATA_TYPE_ACCUMULATOR={ELEMENT_TYPES[dtype]}"]
    defines += [f"{name.upper()}={values[name]}" for name in ("m0", "n0", "k0", "v0", "h0") if name in values]
    defines += [flag for name, flag in FLAGS.items() if values.get(name)]
    defines += ["LHS_TRANSPOSE"] if "lhs_t" in kernel else []
    folder = sources / "src/core/CL/cl_kernels"
    return {"kernel": kernel, "source": '#include "common/gemm.cl"',
            "options": " ".join([f"-cl-std=CL2.0 -I{folder}", *(f"-D{define}" for define in defines)])}
