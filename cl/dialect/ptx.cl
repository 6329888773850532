## Instructions of NVIDIA GPUs. Inline PTX reaches them from CUDA and from NVIDIA's OpenCL alike.
FUNCTION float shuffle_xor_float(float value, int mask)
{
    float other;
    asm volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, -1;" : "=f"(other) : "f"(value), "r"(mask));
    return other;
}

FUNCTION double shuffle_xor_double(double value, int mask)
{
    union { double whole; float halves[2]; } parts;
    parts.whole = value;
    parts.halves[0] = shuffle_xor_float(parts.halves[0], mask);
    parts.halves[1] = shuffle_xor_float(parts.halves[1], mask);
    return parts.whole;
}

#define SHUFFLE_XOR(type, value, mask) shuffle_xor_##type(value, mask)

FUNCTION float ptx_exp2(float value)
{
    float power;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(value));
    return power;
}

#define EXP2_FLUSHING(value) ptx_exp2(value)

FUNCTION float ptx_from_float16(ushort bits)
{
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
}

FUNCTION ushort ptx_to_float16(float value)
{
    ushort bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
}

% if target.ptx >= 80:
% for name, suffix in ("float16", "f16x2"), ("bfloat16", "bf16x2"):
FUNCTION uint ptx_to_${name}_pair(float low, float high)
{
    uint bits;
    asm("cvt.rn.${suffix}.f32 %0, %1, %2;" : "=r"(bits) : "f"(high), "f"(low));
    return bits;
}

% endfor
% endif
