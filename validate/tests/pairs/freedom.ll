; Wrong results that pick a choice of the original too freely, or part a value that has several samples.

define i32 @src_twice(float %x) {
  %a = fadd nsz float %x, 0.0
  %i = bitcast float %a to i32
  %r = xor i32 %i, %i
  ret i32 %r
}
define i32 @bad_twice.1(float %x) {
  %i = bitcast float %x to i32
  %z = icmp eq i32 %i, 0
  %r = select i1 %z, i32 -2147483648, i32 0
  ret i32 %r
}

define noundef float @src_sampled(float noundef %x) {
  %a = fneg nsz float %x
  ret float %a
}
define noundef float @bad_sampled.1(float noundef %x) {
  %n = fneg float %x
  %z = fcmp oeq float %x, 0.0
  %u = select i1 undef, float 0.0, float -0.0
  %a = select i1 %z, float %u, float %n
  ret float %a
}

define void @src_split(ptr %p) {
  %v = select i1 undef, <2 x i8> <i8 1, i8 2>, <2 x i8> <i8 3, i8 4>
  store <2 x i8> %v, ptr %p, align 1
  ret void
}
define void @bad_split.1(ptr %p) {
  store i8 1, ptr %p
  %q = getelementptr i8, ptr %p, i64 1
  store i8 4, ptr %q
  ret void
}

define <2 x i8> @src_shuffled() {
  %v = select i1 undef, <2 x i8> <i8 1, i8 2>, <2 x i8> <i8 3, i8 4>
  %r = shufflevector <2 x i8> %v, <2 x i8> poison, <2 x i32> <i32 0, i32 1>
  ret <2 x i8> %r
}
define <2 x i8> @bad_shuffled.1() {
  ret <2 x i8> <i8 1, i8 4>
}

define i1 @src_stored(i1 noundef %c) {
  %s = alloca [2 x i32]
  %a = fneg nsz float 0.0
  %i = bitcast float %a to i32
  store i32 %i, ptr %s
  %s1 = getelementptr i32, ptr %s, i64 1
  store i32 %i, ptr %s1
  %k = zext i1 %c to i64
  %q = getelementptr i32, ptr %s, i64 %k
  %l = load i32, ptr %q
  %d = xor i32 %l, %i
  %r = icmp slt i32 %d, 0
  ret i1 %r
}
define i1 @bad_stored.1(i1 noundef %c) {
  ret i1 true
}

@t = constant [2 x i8] c"\00\01"
define i1 @src_address() {
  %a = fneg nsz float 0.0
  %i = bitcast float %a to i32
  %k = lshr i32 %i, 31
  %q = getelementptr i8, ptr @t, i32 %k
  %l = load i8, ptr %q, !noundef !{}
  %b = trunc i8 %l to i1
  %s = trunc i32 %k to i1
  %r = xor i1 %b, %s
  ret i1 %r
}
define i1 @bad_address.1() {
  ret i1 true
}

define i32 @rd(ptr captures(none) %p) memory(argmem: read) nounwind willreturn {
 %v = load i32, ptr %p
 ret i32 %v
}
define i1 @src_read() {
  %s = alloca i32
  %a = fneg nsz float 0.0
  %i = bitcast float %a to i32
  store i32 %i, ptr %s
  %l = call noundef i32 @rd(ptr %s)
  %d = xor i32 %l, %i
  %r = icmp slt i32 %d, 0
  ret i1 %r
}
define i1 @bad_read.1() {
  ret i1 true
}

declare float @llvm.canonicalize.f32(float)
define float @src_dynamic() "denormal-fp-math"="dynamic,dynamic" {
  %a = call float @llvm.canonicalize.f32(float 0x36A0000000000000)
  ret float %a
}
define float @bad_dynamic.1() "denormal-fp-math"="dynamic,dynamic" {
  ret float 0x36A0000000000000
}

define float @src_flushed() "denormal-fp-math"="preserve-sign,preserve-sign" {
  %a = fmul float 0x36A0000000000000, 0x47E0000000000000
  ret float %a
}
define float @bad_flushed.1() "denormal-fp-math"="preserve-sign,preserve-sign" {
  ret float 0x3E90000000000000
}

declare void @f(ptr) returns_twice
define void @src_callee(ptr noundef %p, ptr %q, i8 %x) {
  %e = icmp eq ptr %p, @f
  br i1 %e, label %A, label %B
  A:
  call void @f(ptr %q)
  ret void
  B:
  ret void
}
define void @bad_callee.1(ptr noundef %p, ptr %q, i8 %x) {
  %e = icmp eq ptr %p, @f
  br i1 %e, label %A, label %B
  A:
  call void %p(ptr %q)
  ret void
  B:
  ret void
}

; The square root has no formula, but keeps the sign of a zero.
declare float @llvm.sqrt.f32(float)
define i1 @src_hidden() {
  %a = fneg nsz float 0.0
  %b = call float @llvm.sqrt.f32(float %a)
  %i = bitcast float %a to i32
  %j = bitcast float %b to i32
  %d = xor i32 %i, %j
  %r = icmp slt i32 %d, 0
  ret i1 %r
}
define i1 @bad_hidden.1() {
  ret i1 true
}

define i1 @src_sign() {
  %a = fneg nsz float 0.0
  %i = bitcast float %a to i32
  %r = icmp slt i32 %i, 0
  ret i1 %r
}
define i1 @tgt_sign() {
  ret i1 true
}

define float @src_unit(float %x) {
  %y = fmul float %x, 1.0
  ret float %y
}
define float @tgt_unit(float %x) {
  ret float %x
}
