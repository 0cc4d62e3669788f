; Proofs that need a lemma, an invariant about bits or counters, or a rule about `undef`.

declare void @use(i32)
declare void @wide(i64)
declare i1 @more()

define void @src_even() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %j = add i32 %i, 1
  call void @use(i32 %j)
  %next = add i32 %i, 8
  %more = call i1 @more()
  br i1 %more, label %loop, label %end
end:
  ret void
}

define void @tgt_even() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %j = or disjoint i32 %i, 1
  call void @use(i32 %j)
  %next = add i32 %i, 8
  %more = call i1 @more()
  br i1 %more, label %loop, label %end
end:
  ret void
}

define void @src_odd() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %j = add i32 %i, 1
  call void @use(i32 %j)
  %next = add i32 %i, 7
  %more = call i1 @more()
  br i1 %more, label %loop, label %end
end:
  ret void
}

define void @bad_odd.1() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %j = or disjoint i32 %i, 1
  call void @use(i32 %j)
  %next = add i32 %i, 7
  %more = call i1 @more()
  br i1 %more, label %loop, label %end
end:
  ret void
}

define void @src_shifted() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %j = add nsw i32 %i, 5
  %k = sext i32 %j to i64
  call void @wide(i64 %k)
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, 2000
  br i1 %more, label %loop, label %end
end:
  ret void
}

define void @tgt_shifted() {
entry:
  br label %loop
loop:
  %i = phi i64 [ 5, %entry ], [ %next, %loop ]
  call void @wide(i64 %i)
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, 2005
  br i1 %more, label %loop, label %end
end:
  ret void
}

define void @bad_shifted.1() {
entry:
  br label %loop
loop:
  %i = phi i64 [ 6, %entry ], [ %next, %loop ]
  call void @wide(i64 %i)
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, 2006
  br i1 %more, label %loop, label %end
end:
  ret void
}

define i1 @src_one_poison(i8 %x) {
  %a = icmp ne i8 %x, 1
  %b = icmp ne i8 %x, 4
  %c = select i1 %a, i1 %b, i1 false
  ret i1 %c
}

define i1 @tgt_one_poison(i8 %x) {
  %a = icmp ne i8 %x, 1
  %b = icmp ne i8 %x, 4
  %c = and i1 %a, %b
  ret i1 %c
}

define i1 @src_two_poisons(i8 %x, i8 %y) {
  %a = icmp ne i8 %x, 1
  %b = icmp ne i8 %y, 4
  %c = select i1 %a, i1 %b, i1 false
  ret i1 %c
}

define i1 @bad_two_poisons.1(i8 %x, i8 %y) {
  %a = icmp ne i8 %x, 1
  %b = icmp ne i8 %y, 4
  %c = and i1 %a, %b
  ret i1 %c
}

define <2 x i8> @src_lanes(<2 x i8> %x) {
  %c = call <2 x i8> @llvm.ctpop.v2i8(<2 x i8> %x)
  ret <2 x i8> %c
}

define <2 x i8> @tgt_lanes(<2 x i8> %x) {
  %c = call range(i8 0, 9) <2 x i8> @llvm.ctpop.v2i8(<2 x i8> %x)
  ret <2 x i8> %c
}

define <2 x i8> @bad_lanes.1(<2 x i8> %x) {
  %c = call range(i8 0, 8) <2 x i8> @llvm.ctpop.v2i8(<2 x i8> %x)
  ret <2 x i8> %c
}

define void @src_divided(<2 x i8> %x) {
  ret void
}

define void @tgt_divided(<2 x i8> %x) {
  %q = udiv <2 x i8> %x, <i8 3, i8 5>
  ret void
}

define void @bad_divided.1(<2 x i8> %x) {
  %q = udiv <2 x i8> %x, <i8 3, i8 0>
  ret void
}

define void @bad_divided.2(<2 x i8> %x) {
  %q = sdiv <2 x i8> %x, <i8 3, i8 -1>
  ret void
}

define half @src_scaled(half noundef %x) {
  %y = call half @llvm.ldexp.f16.i32(half %x, i32 4)
  ret half %y
}

define half @tgt_scaled(half noundef %x) {
  %y = fmul half %x, 16.0
  ret half %y
}

define half @bad_scaled.1(half noundef %x) {
  %y = fmul half %x, 8.0
  ret half %y
}

define half @src_rounded(half noundef %x) {
  %y = call half @llvm.floor.f16(half %x)
  %z = call half @llvm.ceil.f16(half %y)
  ret half %z
}

define half @tgt_rounded(half noundef %x) {
  %y = call half @llvm.floor.f16(half %x)
  ret half %y
}

define half @bad_rounded.1(half noundef %x) {
  %y = call half @llvm.ceil.f16(half %x)
  ret half %y
}

; Each sum may reach 2^31 in the longer chain, and not in the shorter.

define i32 @src_chain(i16 %x, i16 %y) {
  %s0 = zext i16 %x to i32
  %w = zext i16 %y to i32
  %a0 = add i32 %s0, %w
  %s1 = shl i32 %a0, 1
  %a1 = add i32 %s1, %w
  %s2 = shl i32 %a1, 1
  %a2 = add i32 %s2, %w
  %s3 = shl i32 %a2, 1
  %a3 = add i32 %s3, %w
  %s4 = shl i32 %a3, 1
  %a4 = add i32 %s4, %w
  %s5 = shl i32 %a4, 1
  %a5 = add i32 %s5, %w
  %s6 = shl i32 %a5, 1
  %a6 = add i32 %s6, %w
  %s7 = shl i32 %a6, 1
  %a7 = add i32 %s7, %w
  %s8 = shl i32 %a7, 1
  %a8 = add i32 %s8, %w
  %s9 = shl i32 %a8, 1
  %a9 = add i32 %s9, %w
  %s10 = shl i32 %a9, 1
  %a10 = add i32 %s10, %w
  %s11 = shl i32 %a10, 1
  %a11 = add i32 %s11, %w
  %s12 = shl i32 %a11, 1
  %a12 = add i32 %s12, %w
  %s13 = shl i32 %a12, 1
  ret i32 %s13
}

define i32 @tgt_chain(i16 %x, i16 %y) {
  %s0 = zext i16 %x to i32
  %w = zext i16 %y to i32
  %a0 = add nuw nsw i32 %s0, %w
  %s1 = shl nuw nsw i32 %a0, 1
  %a1 = add nuw nsw i32 %s1, %w
  %s2 = shl nuw nsw i32 %a1, 1
  %a2 = add nuw nsw i32 %s2, %w
  %s3 = shl nuw nsw i32 %a2, 1
  %a3 = add nuw nsw i32 %s3, %w
  %s4 = shl nuw nsw i32 %a3, 1
  %a4 = add nuw nsw i32 %s4, %w
  %s5 = shl nuw nsw i32 %a4, 1
  %a5 = add nuw nsw i32 %s5, %w
  %s6 = shl nuw nsw i32 %a5, 1
  %a6 = add nuw nsw i32 %s6, %w
  %s7 = shl nuw nsw i32 %a6, 1
  %a7 = add nuw nsw i32 %s7, %w
  %s8 = shl nuw nsw i32 %a7, 1
  %a8 = add nuw nsw i32 %s8, %w
  %s9 = shl nuw nsw i32 %a8, 1
  %a9 = add nuw nsw i32 %s9, %w
  %s10 = shl nuw nsw i32 %a9, 1
  %a10 = add nuw nsw i32 %s10, %w
  %s11 = shl nuw nsw i32 %a10, 1
  %a11 = add nuw nsw i32 %s11, %w
  %s12 = shl nuw nsw i32 %a11, 1
  %a12 = add nuw nsw i32 %s12, %w
  %s13 = shl nuw nsw i32 %a12, 1
  ret i32 %s13
}

define i32 @src_long_chain(i16 %x, i16 %y) {
  %s0 = zext i16 %x to i32
  %w = zext i16 %y to i32
  %a0 = add i32 %s0, %w
  %s1 = shl i32 %a0, 1
  %a1 = add i32 %s1, %w
  %s2 = shl i32 %a1, 1
  %a2 = add i32 %s2, %w
  %s3 = shl i32 %a2, 1
  %a3 = add i32 %s3, %w
  %s4 = shl i32 %a3, 1
  %a4 = add i32 %s4, %w
  %s5 = shl i32 %a4, 1
  %a5 = add i32 %s5, %w
  %s6 = shl i32 %a5, 1
  %a6 = add i32 %s6, %w
  %s7 = shl i32 %a6, 1
  %a7 = add i32 %s7, %w
  %s8 = shl i32 %a7, 1
  %a8 = add i32 %s8, %w
  %s9 = shl i32 %a8, 1
  %a9 = add i32 %s9, %w
  %s10 = shl i32 %a9, 1
  %a10 = add i32 %s10, %w
  %s11 = shl i32 %a10, 1
  %a11 = add i32 %s11, %w
  %s12 = shl i32 %a11, 1
  %a12 = add i32 %s12, %w
  %s13 = shl i32 %a12, 1
  %a13 = add i32 %s13, %w
  %s14 = shl i32 %a13, 1
  ret i32 %s14
}

define i32 @bad_long_chain.1(i16 %x, i16 %y) {
  %s0 = zext i16 %x to i32
  %w = zext i16 %y to i32
  %a0 = add nuw nsw i32 %s0, %w
  %s1 = shl nuw nsw i32 %a0, 1
  %a1 = add nuw nsw i32 %s1, %w
  %s2 = shl nuw nsw i32 %a1, 1
  %a2 = add nuw nsw i32 %s2, %w
  %s3 = shl nuw nsw i32 %a2, 1
  %a3 = add nuw nsw i32 %s3, %w
  %s4 = shl nuw nsw i32 %a3, 1
  %a4 = add nuw nsw i32 %s4, %w
  %s5 = shl nuw nsw i32 %a4, 1
  %a5 = add nuw nsw i32 %s5, %w
  %s6 = shl nuw nsw i32 %a5, 1
  %a6 = add nuw nsw i32 %s6, %w
  %s7 = shl nuw nsw i32 %a6, 1
  %a7 = add nuw nsw i32 %s7, %w
  %s8 = shl nuw nsw i32 %a7, 1
  %a8 = add nuw nsw i32 %s8, %w
  %s9 = shl nuw nsw i32 %a8, 1
  %a9 = add nuw nsw i32 %s9, %w
  %s10 = shl nuw nsw i32 %a9, 1
  %a10 = add nuw nsw i32 %s10, %w
  %s11 = shl nuw nsw i32 %a10, 1
  %a11 = add nuw nsw i32 %s11, %w
  %s12 = shl nuw nsw i32 %a11, 1
  %a12 = add nuw nsw i32 %s12, %w
  %s13 = shl nuw nsw i32 %a12, 1
  %a13 = add nuw nsw i32 %s13, %w
  %s14 = shl nuw nsw i32 %a13, 1
  ret i32 %s14
}

; LLVM's verifier wants a constant for this flag, but a faulty optimizer may write anything.

declare i32 @llvm.ctlz.i32(i32, i1)

define i32 @src_flag(i32 %x, i1 noundef %c) {
  %n = call i32 @llvm.ctlz.i32(i32 %x, i1 false)
  ret i32 %n
}

define i32 @bad_flag.1(i32 %x, i1 noundef %c) {
  %n = call i32 @llvm.ctlz.i32(i32 %x, i1 %c)
  ret i32 %n
}

define i32 @bad_flag.2(i32 %x, i1 noundef %c) {
  %n = call i32 @llvm.ctlz.i32(i32 %x, i1 poison)
  ret i32 %n
}
