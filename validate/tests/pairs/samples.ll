; Results that use a value which may be `undef` in another order, in other lanes or through a `freeze`.

define <2 x i8> @src_order(i8 %x) {
  %a = insertelement <2 x i8> zeroinitializer, i8 %x, i32 1
  %b = insertelement <2 x i8> %a, i8 %x, i32 0
  ret <2 x i8> %b
}
define <2 x i8> @tgt_order(i8 %x) {
  %a = insertelement <2 x i8> poison, i8 %x, i64 0
  %b = insertelement <2 x i8> %a, i8 %x, i64 1
  ret <2 x i8> %b
}
define <2 x i8> @tgt_order.splat(i8 %x) {
  %a = insertelement <2 x i8> poison, i8 %x, i64 0
  %b = shufflevector <2 x i8> %a, <2 x i8> poison, <2 x i32> zeroinitializer
  ret <2 x i8> %b
}

define <2 x i8> @src_splat(i8 %x) {
  %a = insertelement <2 x i8> poison, i8 %x, i32 0
  %b = shufflevector <2 x i8> %a, <2 x i8> poison, <2 x i32> zeroinitializer
  %c = sub <2 x i8> %b, <i8 1, i8 2>
  ret <2 x i8> %c
}
define <2 x i8> @tgt_splat(i8 %x) {
  %a = insertelement <2 x i8> poison, i8 %x, i64 1
  %b = shufflevector <2 x i8> %a, <2 x i8> poison, <2 x i32> <i32 1, i32 1>
  %c = add <2 x i8> %b, <i8 -1, i8 -2>
  ret <2 x i8> %c
}
; Wrong if the lanes of a shuffle are equal.
define <2 x i8> @bad_splat.1(i8 %x) {
  %a = insertelement <2 x i8> poison, i8 %x, i64 0
  %b = insertelement <2 x i8> %a, i8 %x, i64 1
  %c = add <2 x i8> %b, <i8 -1, i8 -2>
  ret <2 x i8> %c
}

define i8 @src_equal(i8 %x) {
  %a = insertelement <2 x i8> poison, i8 %x, i32 0
  %b = extractelement <2 x i8> %a, i32 0
  %r = and i8 %b, 0
  ret i8 %r
}
; Wrong if they may differ.
define i8 @bad_equal.1(i8 %x) {
  %a = insertelement <2 x i8> poison, i8 %x, i32 0
  %b = shufflevector <2 x i8> %a, <2 x i8> poison, <2 x i32> zeroinitializer
  %r = call i8 @llvm.vector.reduce.xor.v2i8(<2 x i8> %b)
  ret i8 %r
}

define i8 @src_bound(i8 %x) {
  %a = add i8 %x, 3
  %b = add i8 %x, 5
  %c = icmp eq i8 %a, %b
  br i1 %c, label %yes, label %no
yes:
  ret i8 1
no:
  ret i8 0
}
define i8 @tgt_bound(i8 %x) {
  %b = add i8 %x, 2
  %c = icmp ne i8 %b, %x
  br i1 %c, label %no, label %yes
yes:
  ret i8 1
no:
  ret i8 0
}

; A well-defined sum shows that its terms are well defined. A well-defined mask does not.
define noundef i8 @src_sum(i8 %x) {
  %a = add i8 %x, 1
  call void @need(i8 %a)
  %r = shl i8 %x, 1
  ret i8 %r
}
define noundef i8 @tgt_sum(i8 %x) {
  %a = add i8 %x, 1
  call void @need(i8 %a)
  %r = add i8 %x, %x
  ret i8 %r
}
define i8 @src_mask(i8 %x) {
  %a = and i8 %x, 2
  call void @need(i8 %a)
  %r = shl i8 %x, 1
  ret i8 %r
}
define i8 @bad_mask.1(i8 %x) {
  %a = and i8 %x, 2
  call void @need(i8 %a)
  %r = add i8 %x, %x
  ret i8 %r
}

define i8 @src_pushed(i8 %x) {
  %a = add nsw i8 %x, 1
  %c = icmp ne i8 %a, 7
  %f = freeze i1 %c
  br i1 %f, label %yes, label %no
yes:
  ret i8 1
no:
  ret i8 0
}
define i8 @tgt_pushed(i8 %x) {
  %f = freeze i8 %x
  %c = icmp eq i8 %f, 6
  br i1 %c, label %no, label %yes
yes:
  ret i8 1
no:
  ret i8 0
}
define i8 @bad_pushed.1(i8 %x) {
  %f = freeze i8 %x
  %a = add nsw i8 %f, 1
  %c = icmp eq i8 %a, 7
  br i1 %c, label %no, label %yes
yes:
  ret i8 1
no:
  ret i8 0
}

define float @src_kept(float %x) {
  %a = fadd float 1.0, %x
  %r = fmul float %a, 1.0
  ret float %r
}
define float @tgt_kept(float %x) {
  %r = fadd float %x, 1.0
  ret float %r
}

define float @src_negated(float %x, float %y) {
  %n = fneg float %y
  %r = fadd float %x, %n
  ret float %r
}
define float @tgt_negated(float %x, float %y) {
  %r = fsub float %x, %y
  ret float %r
}

; The original's sum has one sample if only the sign of %x is `undef`.
define float @src_magnitude(float %x) {
  %a = call float @llvm.fabs.f32(float %x)
  %r = fadd float %a, 0x7FF8000000000000
  ret float %r
}
define float @bad_magnitude.1(float %x) {
  %r = fadd float %x, 0x7FF8000000000000
  ret float %r
}

; The original's zero has one sign for all its uses, whatever the arm or the lane beside it is.
define float @src_arm(i1 noundef %c) {
  call void @use(float poison)
  %r = select nsz i1 %c, float 0.0, float poison
  ret float %r
}
define float @bad_arm.1(i1 noundef %c) {
  %v = select i1 undef, float 0.0, float -0.0
  call void @use(float %v)
  ret float %v
}
define float @src_unselected() {
  %r = select nsz i1 true, float 0.0, float undef
  ret float %r
}
define float @bad_unselected.1() {
  %r = call float @llvm.copysign.f32(float 0.0, float undef)
  ret float %r
}
define <2 x float> @src_lane() {
  %a = insertelement <2 x float> poison, float 0.0, i32 0
  call void @use_lanes(<2 x float> %a)
  %r = fadd nsz <2 x float> %a, zeroinitializer
  ret <2 x float> %r
}
define <2 x float> @bad_lane.1() {
  %v = select i1 undef, float 0.0, float -0.0
  %a = insertelement <2 x float> zeroinitializer, float %v, i32 1
  call void @use_lanes(<2 x float> %a)
  %r = shufflevector <2 x float> %a, <2 x float> poison, <2 x i32> <i32 1, i32 poison>
  ret <2 x float> %r
}

define float @src_swapped(float %x, float %y) {
  %r = call float @llvm.maximum.f32(float %x, float %y)
  ret float %r
}
define float @tgt_swapped(float %x, float %y) {
  %r = call float @llvm.maximum.f32(float %y, float %x)
  ret float %r
}
define float @src_addend(float %x, float %y, float %z) {
  %r = call float @llvm.fma.f32(float %x, float %y, float %z)
  ret float %r
}
define float @tgt_addend(float %x, float %y, float %z) {
  %r = call float @llvm.fma.f32(float %y, float %x, float %z)
  ret float %r
}
define float @bad_addend.1(float %x, float %y, float %z) {
  %r = call float @llvm.fma.f32(float %z, float %y, float %x)
  ret float %r
}

define i8 @src_settles(i8 %x, i8 %y) {
entry:
  br label %loop
loop:
  %a = phi i8 [ %x, %entry ], [ %b, %loop ]
  %b = and i8 %a, %y
  %c = call i1 @again(i8 %b)
  br i1 %c, label %loop, label %end
end:
  ret i8 %b
}
define i8 @tgt_settles(i8 %x, i8 %y) {
entry:
  br label %loop
loop:
  %b = and i8 %x, %y
  %c = call i1 @again(i8 %b)
  br i1 %c, label %loop, label %end
end:
  ret i8 %b
}
define i8 @src_toggles(i8 %x, i8 %y) {
entry:
  br label %loop
loop:
  %a = phi i8 [ %x, %entry ], [ %b, %loop ]
  %n = xor i8 %a, -1
  %b = and i8 %n, %y
  %c = call i1 @again(i8 %b)
  br i1 %c, label %loop, label %end
end:
  ret i8 %b
}
define i8 @bad_toggles.1(i8 %x, i8 %y) {
entry:
  br label %loop
loop:
  %n = xor i8 %x, -1
  %b = and i8 %n, %y
  %c = call i1 @again(i8 %b)
  br i1 %c, label %loop, label %end
end:
  ret i8 %b
}

; The range must hold for every sample, so also where `%x` is a capital in the test and 255 in the sum.
define i32 @src_ranged(i8 %x, i8 %y) {
  %x.wide = zext i8 %x to i32
  %x.letter = add i8 %x, -65
  %x.upper = icmp ult i8 %x.letter, 26
  %x.moved = add nuw nsw i32 %x.wide, 32
  %x.lower = select i1 %x.upper, i32 %x.moved, i32 %x.wide
  %y.wide = zext i8 %y to i32
  %y.letter = add i8 %y, -65
  %y.upper = icmp ult i8 %y.letter, 26
  %y.moved = add nuw nsw i32 %y.wide, 32
  %y.lower = select i1 %y.upper, i32 %y.moved, i32 %y.wide
  %r = sub nsw i32 %x.lower, %y.lower
  ret i32 %r
}
define range(i32 -287, 288) i32 @tgt_ranged(i8 %x, i8 %y) {
  %x.wide = zext i8 %x to i32
  %x.letter = add i8 %x, -65
  %x.upper = icmp ult i8 %x.letter, 26
  %x.moved = add nuw nsw i32 %x.wide, 32
  %x.lower = select i1 %x.upper, i32 %x.moved, i32 %x.wide
  %y.wide = zext i8 %y to i32
  %y.letter = add i8 %y, -65
  %y.upper = icmp ult i8 %y.letter, 26
  %y.moved = add nuw nsw i32 %y.wide, 32
  %y.lower = select i1 %y.upper, i32 %y.moved, i32 %y.wide
  %r = sub nsw i32 %x.lower, %y.lower
  ret i32 %r
}
define range(i32 -287, 287) i32 @bad_ranged.1(i8 %x, i8 %y) {
  %x.wide = zext i8 %x to i32
  %x.letter = add i8 %x, -65
  %x.upper = icmp ult i8 %x.letter, 26
  %x.moved = add nuw nsw i32 %x.wide, 32
  %x.lower = select i1 %x.upper, i32 %x.moved, i32 %x.wide
  %y.wide = zext i8 %y to i32
  %y.letter = add i8 %y, -65
  %y.upper = icmp ult i8 %y.letter, 26
  %y.moved = add nuw nsw i32 %y.wide, 32
  %y.lower = select i1 %y.upper, i32 %y.moved, i32 %y.wide
  %r = sub nsw i32 %x.lower, %y.lower
  ret i32 %r
}

declare void @need(i8 noundef)
declare i1 @again(i8)
declare void @use(float)
declare void @use_lanes(<2 x float>)
