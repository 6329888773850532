## CUDA C++ for NVRTC, which needs no headers for any of this.
#define KERNEL(size) extern "C" __global__ __launch_bounds__(size) void
#define FUNCTION static __device__ __forceinline__
#define GLOBAL
#define LOCAL
#define SHARED __shared__
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")
#define BARRIER() __syncthreads()
#define GLOBAL_BARRIER() __syncthreads()
#define ATOMIC_OR(place, bits) atomicOr((uint*)(place), bits)
#define ATOMIC_ADD(place, amount) atomicAdd(place, amount)
#define ATOMIC_SWAP(place, value) atomicExch(place, value)
#define ATOMIC_MIN(place, value) atomicMin(place, value)
#define ATOMIC_SWAP_IF(place, expected, value) atomicCAS(place, expected, value)
#define LOCAL_ADDRESS(place) ((uint)__cvta_generic_to_shared(place))
#define ZERO(type) type()
#define LOCAL_ID ((uint)threadIdx.x)
#define GROUP_ID ((index)blockIdx.x)
#define GROUP_COUNT ((index)gridDim.x)

typedef long long i64;
typedef unsigned long long u64;

// The names that OpenCL C has built in.
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
#define as_float(bits) __uint_as_float(bits)
#define as_uint(value) __float_as_uint(value)
#define as_int(value) __float_as_int(value)
#define as_double(bits) __longlong_as_double(bits)
#define as_long(value) __double_as_longlong(value)
#define convert_float(value) ((float)(value))
#define convert_double(value) ((double)(value))
#define convert_ushort(value) ((ushort)(value))
#define convert_uint(value) ((uint)(value))
#define popcount(bits) __popc(bits)
#define clz(bits) __clz(bits)
#define INFINITY as_float(0x7f800000)
#define NAN as_float(0x7fc00000)
#define FLT_MAX 3.402823466e+38f
#define DBL_MAX 1.7976931348623157e+308

<%include file="ptx.cl"/>
