## Instructions of NVIDIA GPUs. Inline PTX reaches them from CUDA and from NVIDIA's OpenCL alike.
FUNCTION float shuffle_xor_float(float value, int mask)
{
    float other;
    asm volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, -1;" : "=f"(other) : "f"(value), "r"(mask));
    return other;
}

// A union would take the halves through memory.
FUNCTION double shuffle_xor_double(double value, int mask)
{
    float low, high;
    asm("mov.b64 {%0, %1}, %2;" : "=f"(low), "=f"(high) : "d"(value));
    low = shuffle_xor_float(low, mask);
    high = shuffle_xor_float(high, mask);
    asm("mov.b64 %0, {%1, %2};" : "=d"(value) : "f"(low), "f"(high));
    return value;
}

#define SHUFFLE_XOR(type, value, mask) shuffle_xor_##type(value, mask)

FUNCTION float ptx_exp2(float value)
{
    float power;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(value));
    return power;
}

#define EXP2_FLUSHING(value) ptx_exp2(value)

FUNCTION float ptx_reciprocal(float value)
{
    float reciprocal;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"(value));
    return reciprocal;
}

FUNCTION float ptx_quotient(float dividend, float divisor)
{
    float result;
    asm("div.full.f32 %0, %1, %2;" : "=f"(result) : "f"(dividend), "f"(divisor));
    return result;
}

// Stores that leave the cache first. Written in PTX they also stay whole: the compiler splits plain ones.
FUNCTION void store_streaming_uint(GLOBAL uint* place, uint v)
{
    asm volatile("st.global.cs.u32 [%0], %1;" :: "l"(place), "r"(v) : "memory");
}

FUNCTION void store_streaming_uint2(GLOBAL uint2* place, uint2 v)
{
    asm volatile("st.global.cs.v2.u32 [%0], {%1, %2};" :: "l"(place), "r"(v.x), "r"(v.y) : "memory");
}

FUNCTION void store_streaming_uint4(GLOBAL uint4* place, uint4 v)
{
    asm volatile("st.global.cs.v4.u32 [%0], {%1, %2, %3, %4};"
                 :: "l"(place), "r"(v.x), "r"(v.y), "r"(v.z), "r"(v.w) : "memory");
}

#define STORE_STREAMING(carrier, place, value) store_streaming_##carrier(place, value)

#define ATOMIC_LOAD(place) (*(volatile GLOBAL uint*)(place))

#define PREFETCH(pointer, to_write) asm volatile("prefetch.global.L2 [%0];" :: "l"(pointer))

// Keeps the compiler from putting off a value's arithmetic, whose operands would all need registers meanwhile.
#define COMPUTE_BY_NOW_float(value) asm volatile("" :: "f"(value))
#define COMPUTE_BY_NOW_double(value) asm volatile("" :: "d"(value))

// Added to an address, this is one instruction. The compiler would widen its operands first, and take three.
FUNCTION i64 ptx_wide_product(int a, int b)
{
    i64 product;
    asm("mul.wide.s32 %0, %1, %2;" : "=l"(product) : "r"(a), "r"(b));
    return product;
}

#define WIDE_PRODUCT(a, b) ptx_wide_product(a, b)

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
// These start a copy, which only the work-item that has waited for it may read. 16 bytes can bypass the first-level cache.
% for size, cache in (4, "ca"), (8, "ca"), (16, "cg"):
FUNCTION void ptx_copy_${size}_to_local(LOCAL void* place, GLOBAL const void* source)
{
    asm volatile("cp.async.${cache}.shared.global [%0], [%1], ${size};" :: "r"(LOCAL_ADDRESS(place)), "l"(source) : "memory");
}

% endfor
FUNCTION void ptx_wait_for_copies(void)
{
    asm volatile("cp.async.wait_all;" ::: "memory");
}

FUNCTION float ptx_smaller_or_nan(float a, float b)
{
    float least;
    asm("min.NaN.f32 %0, %1, %2;" : "=f"(least) : "f"(a), "f"(b));
    return least;
}

% for name, suffix in ("float16", "f16x2"), ("bfloat16", "bf16x2"):
FUNCTION uint ptx_to_${name}_pair(float low, float high)
{
    uint bits;
    asm("cvt.rn.${suffix}.f32 %0, %1, %2;" : "=r"(bits) : "f"(high), "f"(low));
    return bits;
}

% endfor
% endif
