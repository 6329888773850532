## OpenCL C 1.2. Anything beyond it is used only where the device reports it.
% if target.float64:
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
% endif
// Some drivers ignore -w, and print a count of warnings on the user's terminal.
#ifdef __clang__
#pragma clang diagnostic ignored "-Weverything"
#endif

% if target.wave > 1 and not target.ptx:
#define SHUFFLE_XOR(type, value, mask) intel_sub_group_shuffle_xor(value, mask)
% endif

#define KERNEL(size) __kernel __attribute__((reqd_work_group_size(size, 1, 1))) void
#define FUNCTION static inline __attribute__((always_inline))
#define GLOBAL __global
#define LOCAL __local
#define SHARED __local
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define GLOBAL_BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define ATOMIC_OR(place, bits) atomic_or(place, bits)
#define ATOMIC_ADD(place, amount) atomic_add(place, amount)
#define ATOMIC_SWAP(place, value) atomic_xchg(place, value)
#define ATOMIC_MIN(place, value) atomic_min(place, value)
#define ATOMIC_SWAP_IF(place, expected, value) atomic_cmpxchg(place, expected, value)
#define ZERO(type) ((type)(0))
#define LOCAL_ID ((uint)get_local_id(0))
#define GROUP_ID ((index)get_group_id(0))
#define GROUP_COUNT ((index)get_num_groups(0))

typedef long i64;
typedef ulong u64;

% if target.ptx:
#define LOCAL_ADDRESS(place) ((uint)(size_t)(place))
<%include file="ptx.cl"/>
% else:
#define EXP2_FLUSHING(value) exp2(value)
#define WIDE_PRODUCT(a, b) ((i64)(a) * (b))
#define ATOMIC_LOAD(place) atomic_or(place, 0)

// OpenCL has no streaming store, and its own prefetch() does nothing on PoCL.
#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define PREFETCH(pointer, to_write) __builtin_prefetch((const void*)(size_t)(pointer), to_write, 3)
#define STORE_STREAMING(carrier, place, value) __builtin_nontemporal_store(value, place)
#define VECTORIZE _Pragma("clang loop vectorize(assume_safety) vectorize_width(WIDTH) unroll(disable)")
#else
#define PREFETCH(pointer, to_write) prefetch(pointer, 1)
#define STORE_STREAMING(carrier, place, value) (*(place) = (value))
#define VECTORIZE
#endif
% endif
