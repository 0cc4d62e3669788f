; Arithmetic on floats, with negations moved and roundings dropped, each beside a change that gives another number.

define i32 @src_difference(float %x) {
  %a = fsub float %x, 1.0
  %b = fadd float %a, 6.0
  %r = bitcast float %b to i32
  ret i32 %r
}
define i32 @tgt_difference(float %x) {
  %a = fadd float %x, -1.0
  %b = fadd float %a, 6.0
  %r = bitcast float %b to i32
  ret i32 %r
}
define i32 @bad_difference.1(float %x) {
  %a = fsub float 1.0, %x
  %b = fadd float %a, 6.0
  %r = bitcast float %b to i32
  ret i32 %r
}

define <2 x double> @src_lanes(<2 x double> %x, <2 x double> %y) {
  %n = fneg <2 x double> %y
  %p = fmul <2 x double> %n, <double -3.0, double 5.0>
  %r = fsub <2 x double> %x, %p
  ret <2 x double> %r
}
define <2 x double> @tgt_lanes(<2 x double> %x, <2 x double> %y) {
  %p = fmul <2 x double> %y, <double -3.0, double 5.0>
  %r = fadd <2 x double> %x, %p
  ret <2 x double> %r
}
define <2 x double> @bad_lanes.1(<2 x double> %x, <2 x double> %y) {
  %p = fmul <2 x double> %y, <double -3.0, double -5.0>
  %r = fadd <2 x double> %x, %p
  ret <2 x double> %r
}

; The two differ in the sign of a zero.
define float @src_swapped(float %x, float %y) {
  %d = fsub float %x, %y
  %r = fneg float %d
  ret float %r
}
define float @bad_swapped.1(float %x, float %y) {
  %r = fsub float %y, %x
  ret float %r
}

define double @src_fused(double %x, double %y, double %z) {
  %a = fneg double %x
  %b = fneg double %y
  %r = call double @llvm.fma.f64(double %a, double %b, double %z)
  ret double %r
}
define double @tgt_fused(double %x, double %y, double %z) {
  %r = call double @llvm.fma.f64(double %x, double %y, double %z)
  ret double %r
}
define double @bad_fused.1(double %x, double %y, double %z) {
  %a = fneg double %x
  %r = call double @llvm.fma.f64(double %a, double %y, double %z)
  ret double %r
}

define i32 @src_scaled(double %x, i32 %n) {
  %s = call double @llvm.ldexp.f64.i32(double %x, i32 %n)
  %a = fneg double %s
  %r = fptoui double %a to i32
  ret i32 %r
}
define i32 @tgt_scaled(double %x, i32 %n) {
  %a = fneg double %x
  %s = call double @llvm.ldexp.f64.i32(double %a, i32 %n)
  %r = fptoui double %s to i32
  ret i32 %r
}

define double @src_classified(double %x, i32 %n) {
  %s = call double @llvm.ldexp.f64.i32(double nofpclass(nnorm) %x, i32 %n)
  %r = fneg double %s
  ret double %r
}
define double @bad_classified.1(double %x, i32 %n) {
  %a = fneg double %x
  %r = call double @llvm.ldexp.f64.i32(double nofpclass(nnorm) %a, i32 %n)
  ret double %r
}

; A denormal operand becomes +0 whatever its sign.
define float @src_flushed(float %x) "denormal-fp-math"="positive-zero,positive-zero" {
  %p = fmul float %x, 2.0
  %r = fneg float %p
  ret float %r
}
define float @bad_flushed.1(float %x) "denormal-fp-math"="positive-zero,positive-zero" {
  %n = fneg float %x
  %r = fmul float %n, 2.0
  ret float %r
}

; `fneg` keeps the bits of a NaN, and a product need not.
define float @src_negation(float %x) {
  %r = fneg float %x
  ret float %r
}
define float @bad_negation.1(float %x) {
  %r = fmul float %x, -1.0
  ret float %r
}

define float @src_sign(i1 %c, float %x) {
  %s = select i1 %c, float 1.0, float -1.0
  %r = fmul float %x, %s
  ret float %r
}
define float @tgt_sign(i1 %c, float %x) {
  %n = fneg float %x
  %r = select i1 %c, float %x, float %n
  ret float %r
}
define float @bad_sign.1(i1 %c, float %x) {
  %n = fneg float %x
  %r = select i1 %c, float %n, float %x
  ret float %r
}

define float @src_larger(float %x, float %y) {
  %c = fcmp ugt float %x, %y
  %r = select nsz i1 %c, float %x, float %y
  ret float %r
}
define float @tgt_larger(float %x, float %y) {
  %c = fcmp ole float %x, %y
  %r = select nsz i1 %c, float %y, float %x
  ret float %r
}
define float @bad_larger.1(float %x, float %y) {
  %c = fcmp ule float %x, %y
  %r = select nsz i1 %c, float %y, float %x
  ret float %r
}

; Such a comparison has no formula, so it must keep its symbol.
define i8 @src_wide(fp128 %x, fp128 %y) {
  %c = fcmp ult fp128 %x, %y
  %r = select i1 %c, i8 1, i8 0
  ret i8 %r
}
define i8 @tgt_wide(fp128 %x, fp128 %y) {
  %c = fcmp ult fp128 %x, %y
  %r = zext i1 %c to i8
  ret i8 %r
}

define double @src_rounded(double %x) {
  %a = call double @llvm.rint.f64(double %x)
  %r = call double @llvm.floor.f64(double %a)
  ret double %r
}
define double @tgt_rounded(double %x) {
  %r = call double @llvm.rint.f64(double %x)
  ret double %r
}
define double @bad_rounded.1(double %x) {
  %r = call double @llvm.floor.f64(double %x)
  ret double %r
}

define i1 @src_unscaled(float %x, float %y) {
  %a = call float @llvm.ldexp.f32.i32(float %x, i32 0)
  %d = fsub float %a, %y
  %r = fcmp ugt float %d, 2.0
  ret i1 %r
}
define i1 @tgt_unscaled(float %x, float %y) {
  %d = fsub float %x, %y
  %r = fcmp ugt float %d, 2.0
  ret i1 %r
}

define i64 @src_magnitude(float %x) {
  %a = call float @llvm.fabs.f32(float %x)
  %b = bitcast float %a to i32
  %r = zext i32 %b to i64
  ret i64 %r
}
define i64 @tgt_magnitude(float %x) {
  %a = call float @llvm.fabs.f32(float %x)
  %b = bitcast float %a to i32
  %r = zext nneg i32 %b to i64
  ret i64 %r
}
define i64 @bad_magnitude.1(float %x) {
  %b = bitcast float %x to i32
  %r = zext nneg i32 %b to i64
  ret i64 %r
}

; Each use of `%a` may see another sample, with poison of its own.
define float @src_clamped(float %x) {
  %a = fadd float %x, -0.5
  %below = fcmp olt float %a, 2.5
  %above = fcmp ogt float %a, 2.5
  %b = select i1 %above, float 2.5, float %a
  %r = select i1 %below, float 2.5, float %b
  ret float %r
}
define float @tgt_clamped(float %x) {
  %a = fadd float %x, -0.5
  %other = fcmp one float %a, 2.5
  %r = select i1 %other, float 2.5, float %a
  ret float %r
}
define float @bad_clamped.1(float %x) {
  %a = fadd float %x, -0.5
  %other = fcmp une float %a, 2.5
  %r = select i1 %other, float 2.5, float %a
  ret float %r
}
