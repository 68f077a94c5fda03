// The maths operations while compiling, so that a `constant` variable's initialiser may call them.
// Each is a series in double precision, on an argument that has been made small.
namespace __ts_folded {
constexpr double pi = 3.14159265358979323846, ln2 = 0.69314718055994530942, ln10 = 2.30258509299404568402;
constexpr double infinity = __builtin_inf(), not_a_number = __builtin_nan("");

constexpr double trunc(double x) { return __builtin_fabs(x) < 0x1p52 ? __builtin_copysign(long(x), x) : x; }
constexpr double floor(double x) { return trunc(x) > x ? trunc(x) - 1 : trunc(x); }
constexpr double ceil(double x) { return -floor(-x); }
constexpr double round(double x) { return trunc(x + __builtin_copysign(0.5, x)); }
constexpr double rint(double x) { return __builtin_fabs(x - trunc(x)) == 0.5 ? 2 * round(x / 2) : round(x); }
constexpr double fmod(double x, double y) { return x - y * trunc(x / y); }
constexpr double divide(double x, double y) { return x / y; }
constexpr double saturate(double x) { return x > 0 ? (x < 1 ? x : 1) : 0; }

constexpr double exp(double x) {
  if (!(__builtin_fabs(x) < 200)) return x > 0 ? infinity : x < 0 ? 0 : x;
  int twos = int(round(x / ln2));
  double rest = x - twos * ln2, sum = 1;
  for (int n = 16; n; --n) sum = 1 + sum * rest / n;
  for (; twos; twos += twos < 0 ? 1 : -1) sum *= twos < 0 ? 0.5 : 2;
  return sum;
}
constexpr double log(double x) {
  if (!(x > 0 && x < infinity)) return x == 0 ? -infinity : x > 0 ? x : not_a_number;
  int twos = 0;
  for (; x > 1.5; ++twos) x /= 2;
  for (; x < 0.75; --twos) x *= 2;
  double t = (x - 1) / (x + 1), sum = 0;
  for (int n = 25; n > 0; n -= 2) sum = 1.0 / n + sum * t * t;
  return twos * ln2 + 2 * t * sum;
}
constexpr double exp2(double x) { return exp(x * ln2); }
constexpr double exp10(double x) { return exp(x * ln10); }
constexpr double log2(double x) { return log(x) / ln2; }
constexpr double log10(double x) { return log(x) / ln10; }
constexpr double pow(double x, double y) {
  if (x < 0 && y == trunc(y)) return fmod(y, 2) ? -pow(-x, y) : pow(-x, y);
  return y == 0 ? 1 : exp(y * log(x));
}
constexpr double sqrt(double x) { return pow(x, 0.5); }
constexpr double rsqrt(double x) { return pow(x, -0.5); }

constexpr double sin(double x) {
  double angle = x - 2 * pi * round(x / (2 * pi)), sum = 1;
  for (int n = 30; n; n -= 2) sum = 1 - sum * angle * angle / (n * (n + 1));
  return angle * sum;
}
constexpr double cos(double x) { return sin(x + pi / 2); }
constexpr double tan(double x) { return sin(x) / cos(x); }
constexpr double atan(double x) {
  if (__builtin_fabs(x) > 0.25) return 2 * atan(x / (1 + sqrt(1 + x * x)));
  double sum = 0;
  for (int n = 27; n > 0; n -= 2) sum = 1.0 / n - sum * x * x;
  return x * sum;
}
constexpr double atan2(double y, double x) {
  if (y == 0) return __builtin_copysign(x < 0 ? pi : 0, y);
  if (x == 0) return __builtin_copysign(pi / 2, y);
  return atan(y / x) + (x < 0 ? __builtin_copysign(pi, y) : 0);
}
constexpr double asin(double x) { return atan2(x, sqrt(1 - x * x)); }
constexpr double acos(double x) { return atan2(sqrt(1 - x * x), x); }

// The first term of the series is all that a float sees of a small argument.
constexpr bool is_small(double x) { return __builtin_fabs(x) < 1e-5; }
constexpr double sinh(double x) { return is_small(x) ? x : (exp(x) - exp(-x)) / 2; }
constexpr double cosh(double x) { return (exp(x) + exp(-x)) / 2; }
constexpr double tanh(double x) { return __builtin_fabs(x) < 20 ? sinh(x) / cosh(x) : __builtin_copysign(1, x); }
constexpr double asinh(double x) { return x < 0 ? -asinh(-x) : is_small(x) ? x : log(x + sqrt(x * x + 1)); }
constexpr double acosh(double x) { return log(x + sqrt(x * x - 1)); }
constexpr double atanh(double x) { return is_small(x) ? x : (log(1 + x) - log(1 - x)) / 2; }
}  // namespace __ts_folded

// A macro is not expanded inside itself, so each of these ends in the operation that it names.
#define __TS_FOLDED(name, operation, ...) \
  (__builtin_is_constant_evaluated() ? float(__ts_folded::name(__VA_ARGS__)) : operation(__VA_ARGS__))
#define __ts_saturate(...) __TS_FOLDED(saturate, __ts_saturate, __VA_ARGS__)
#define __ts_exp2(...) __TS_FOLDED(exp2, __ts_exp2, __VA_ARGS__)
#define __ts_log2(...) __TS_FOLDED(log2, __ts_log2, __VA_ARGS__)
#define __ts_fast_rsqrt(...) __TS_FOLDED(rsqrt, __ts_fast_rsqrt, __VA_ARGS__)
#define __ts_fast_sqrt(...) __TS_FOLDED(sqrt, __ts_fast_sqrt, __VA_ARGS__)
#define __ts_fast_sin(...) __TS_FOLDED(sin, __ts_fast_sin, __VA_ARGS__)
#define __ts_fast_cos(...) __TS_FOLDED(cos, __ts_fast_cos, __VA_ARGS__)
#define __ts_fast_divide(...) __TS_FOLDED(divide, __ts_fast_divide, __VA_ARGS__)
#define __ts_precise_rsqrt(...) __TS_FOLDED(rsqrt, __ts_precise_rsqrt, __VA_ARGS__)
#define __ts_precise_sqrt(...) __TS_FOLDED(sqrt, __ts_precise_sqrt, __VA_ARGS__)
#define __ts_precise_sin(...) __TS_FOLDED(sin, __ts_precise_sin, __VA_ARGS__)
#define __ts_precise_cos(...) __TS_FOLDED(cos, __ts_precise_cos, __VA_ARGS__)
#define __ts_precise_tan(...) __TS_FOLDED(tan, __ts_precise_tan, __VA_ARGS__)
#define __ts_precise_exp(...) __TS_FOLDED(exp, __ts_precise_exp, __VA_ARGS__)
#define __ts_precise_exp10(...) __TS_FOLDED(exp10, __ts_precise_exp10, __VA_ARGS__)
#define __ts_precise_log(...) __TS_FOLDED(log, __ts_precise_log, __VA_ARGS__)
#define __ts_precise_log10(...) __TS_FOLDED(log10, __ts_precise_log10, __VA_ARGS__)
#define __ts_precise_divide(...) __TS_FOLDED(divide, __ts_precise_divide, __VA_ARGS__)
#define __ts_precise_pow(...) __TS_FOLDED(pow, __ts_precise_pow, __VA_ARGS__)
#define __ts_precise_fmod(...) __TS_FOLDED(fmod, __ts_precise_fmod, __VA_ARGS__)
#define __ts_asin(...) __TS_FOLDED(asin, __ts_asin, __VA_ARGS__)
#define __ts_acos(...) __TS_FOLDED(acos, __ts_acos, __VA_ARGS__)
#define __ts_atan(...) __TS_FOLDED(atan, __ts_atan, __VA_ARGS__)
#define __ts_atan2(...) __TS_FOLDED(atan2, __ts_atan2, __VA_ARGS__)
#define __ts_sinh(...) __TS_FOLDED(sinh, __ts_sinh, __VA_ARGS__)
#define __ts_cosh(...) __TS_FOLDED(cosh, __ts_cosh, __VA_ARGS__)
#define __ts_tanh(...) __TS_FOLDED(tanh, __ts_tanh, __VA_ARGS__)
#define __ts_asinh(...) __TS_FOLDED(asinh, __ts_asinh, __VA_ARGS__)
#define __ts_acosh(...) __TS_FOLDED(acosh, __ts_acosh, __VA_ARGS__)
#define __ts_atanh(...) __TS_FOLDED(atanh, __ts_atanh, __VA_ARGS__)
#define __TS_ROUNDED(name, x) (__builtin_is_constant_evaluated() ? T(float(__ts_folded::name(x))) : __builtin_elementwise_##name(x))
