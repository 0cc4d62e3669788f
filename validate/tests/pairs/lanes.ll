; Floats, vectors and aggregates. Each @src_NAME is followed by a right result and by its near misses.

; The NaN that the original gives may be the one that the result does.
define float @src_negate(float %x) { %r = fsub float -0.0, %x  ret float %r }
define float @tgt_negate(float %x) { %r = fneg float %x  ret float %r }
define float @bad_negate.1(float %x) { %r = fsub float 0.0, %x  ret float %r }
define float @bad_negate.2(float %x) { %r = fneg nnan float %x  ret float %r }

; The other way round, the result would choose a NaN where the original has no choice.
define half @src_exact(half noundef %x) { %r = fneg half %x  ret half %r }
define half @tgt_exact(half noundef %x) { %b = bitcast half %x to i16  %f = xor i16 %b, 32768  %r = bitcast i16 %f to half  ret half %r }
define half @bad_exact.1(half noundef %x) { %r = fsub half -0.0, %x  ret half %r }

define half @src_twice(half noundef %x) { %r = fmul half %x, 2.0  ret half %r }
define half @tgt_twice(half noundef %x) { %r = fadd half %x, %x  ret half %r }
define half @bad_twice.1(half noundef %x) { %r = fadd ninf half %x, %x  ret half %r }

define half @src_zero(half %x) { %r = fadd nsz half %x, 0.0  ret half %r }
define half @tgt_zero(half %x) { ret half %x }
define half @bad_zero.1(half %x) { %r = call half @llvm.fabs.f16(half %x)  ret half %r }

; One choice serves both uses.
declare void @show(half)
define void @src_once(half noundef %x) { %r = fmul nsz half 0.0, 1.0  call void @show(half %r)  call void @show(half %r)  ret void }
define void @tgt_once(half noundef %x) { call void @show(half -0.0)  call void @show(half -0.0)  ret void }
define void @bad_once.1(half noundef %x) { call void @show(half -0.0)  call void @show(half 0.0)  ret void }

; And both lanes of a splat.
define <2 x half> @src_splat() {
  %z = fmul nsz half 0.0, 1.0
  %v = insertelement <2 x half> poison, half %z, i32 0
  %r = shufflevector <2 x half> %v, <2 x half> poison, <2 x i32> zeroinitializer
  ret <2 x half> %r
}
define <2 x half> @tgt_splat() { ret <2 x half> <half -0.0, half -0.0> }
define <2 x half> @bad_splat.1() { ret <2 x half> <half -0.0, half 0.0> }

; Flags allow the exact result, and no other that one could name.
define i32 @src_fast() { %s = fadd fast float 1.0, 2.0  %r = fptosi float %s to i32  ret i32 %r }
define i32 @tgt_fast() { ret i32 3 }
define i32 @bad_fast.1() { ret i32 4 }

define i1 @src_order(float %x, float %y) { %c = fcmp olt float %x, %y  %r = xor i1 %c, true  ret i1 %r }
define i1 @tgt_order(float %x, float %y) { %r = fcmp ule float %y, %x  ret i1 %r }
define i1 @bad_order.1(float %x, float %y) { %r = fcmp ole float %y, %x  ret i1 %r }

define i8 @src_sum(<2 x i8> %v) {
  %a = extractelement <2 x i8> %v, i32 0
  %b = extractelement <2 x i8> %v, i32 1
  %r = add i8 %a, %b
  ret i8 %r
}
define i8 @tgt_sum(<2 x i8> %v) { %r = call i8 @llvm.vector.reduce.add.v2i8(<2 x i8> %v)  ret i8 %r }
define i8 @bad_sum.1(<2 x i8> %v) { %r = call i8 @llvm.vector.reduce.or.v2i8(<2 x i8> %v)  ret i8 %r }

; Each lane has poison of its own.
define i8 @src_lane(<2 x i8> %v) { %w = add nsw <2 x i8> %v, <i8 0, i8 1>  %r = extractelement <2 x i8> %w, i32 0  ret i8 %r }
define i8 @tgt_lane(<2 x i8> %v) { %r = extractelement <2 x i8> %v, i32 0  ret i8 %r }
define i8 @bad_lane.1(<2 x i8> %v) { %w = bitcast <2 x i8> %v to i16  %r = trunc i16 %w to i8  ret i8 %r }

; `undef` in a mask gives poison.
define <2 x i8> @src_mask(i8 noundef %x) { %r = insertelement <2 x i8> undef, i8 %x, i32 0  ret <2 x i8> %r }
define <2 x i8> @tgt_mask(i8 noundef %x) { %r = insertelement <2 x i8> zeroinitializer, i8 %x, i32 0  ret <2 x i8> %r }
define <2 x i8> @bad_mask.1(i8 noundef %x) {
  %v = insertelement <2 x i8> zeroinitializer, i8 %x, i32 0
  %r = shufflevector <2 x i8> %v, <2 x i8> %v, <2 x i32> <i32 0, i32 undef>
  ret <2 x i8> %r
}

; The two lanes of a splat of `undef` may differ.
define i16 @src_copies(i8 %x) { %w = zext i8 %x to i16  %r = mul i16 %w, 257  ret i16 %r }
define i16 @tgt_copies(i8 %x) { %w = zext i8 %x to i16  %r = mul nuw i16 %w, 257  ret i16 %r }
define i16 @bad_copies.1(i8 %x) {
  %v = insertelement <2 x i8> poison, i8 %x, i32 0
  %s = shufflevector <2 x i8> %v, <2 x i8> poison, <2 x i32> zeroinitializer
  %r = bitcast <2 x i8> %s to i16
  ret i16 %r
}

define i8 @src_any(i8 %x) { %r = add i8 %x, undef  ret i8 %r }
define i8 @tgt_any(i8 %x) { ret i8 7 }
define i8 @bad_any.1(i8 %x) { ret i8 poison }

define i8 @src_even() { %r = shl i8 undef, 1  ret i8 %r }
define i8 @tgt_even() { ret i8 2 }
define i8 @bad_even.1() { ret i8 undef }

define <4 x i32> @src_shift(<4 x i32> %v) {
  %r = call <4 x i32> @llvm.x86.sse2.psrai.d(<4 x i32> %v, i32 40)
  ret <4 x i32> %r
}
define <4 x i32> @tgt_shift(<4 x i32> %v) { %r = ashr <4 x i32> %v, splat (i32 31)  ret <4 x i32> %r }
define <4 x i32> @bad_shift.1(<4 x i32> %v) { ret <4 x i32> zeroinitializer }

declare half @llvm.fabs.f16(half)
declare i8 @llvm.vector.reduce.add.v2i8(<2 x i8>)
declare i8 @llvm.vector.reduce.or.v2i8(<2 x i8>)
declare <4 x i32> @llvm.x86.sse2.psrai.d(<4 x i32>, i32)
