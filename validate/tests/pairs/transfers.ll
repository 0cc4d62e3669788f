; Copies that only one function makes, and loads that see through other accesses.

declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)

define void @src_moved(ptr %to, ptr %from) {
  %x = load i32, ptr %from
  store i32 %x, ptr %to
  ret void
}

define void @tgt_moved(ptr %to, ptr %from) {
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %from, i64 4, i1 false)
  ret void
}

define void @bad_moved.1(ptr %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 4, i1 false)
  ret void
}

define void @bad_moved.2(ptr %to, ptr %from) {
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr align 8 %from, i64 4, i1 false)
  ret void
}

define void @bad_moved.3(ptr %to, ptr %from) {
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %from, i64 8, i1 false)
  ret void
}

define void @src_spread(ptr %to, ptr %from) {
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %from, i64 4, i1 false)
  ret void
}

define void @bad_spread.1(ptr %to, ptr %from) {
  %x = load i32, ptr %from, align 1
  store i32 %x, ptr %to, align 1
  ret void
}

define void @src_itself(ptr %p, i64 %n) {
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %p, i64 %n, i1 false)
  ret void
}

define void @tgt_itself(ptr %p, i64 %n) {
  ret void
}

define void @src_beside(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 1
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %q, i64 4, i1 false)
  ret void
}

define void @bad_beside.1(ptr %p) {
  ret void
}

define void @src_tail(ptr %p) {
  %a = alloca i32
  tail call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %p, i64 4, i1 false)
  ret void
}

define void @tgt_tail(ptr %p) {
  unreachable
}

define void @src_no_tail(ptr %p) {
  %a = alloca i32
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %p, i64 4, i1 false)
  ret void
}

define void @bad_no_tail.1(ptr %p) {
  unreachable
}

define i8 @src_narrow(ptr %p) {
  %x = load i16, ptr %p
  %y = trunc i16 %x to i8
  ret i8 %y
}

define i8 @tgt_narrow(ptr %p) {
  %y = load i8, ptr %p
  ret i8 %y
}

define i8 @bad_narrow.1(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 1
  %y = load i8, ptr %q
  ret i8 %y
}

define i8 @src_widened(ptr %p) {
  %x = load i16, ptr %p
  %y = load i8, ptr %p
  ret i8 %y
}

define i8 @bad_widened.1(ptr %p) {
  %x = load i16, ptr %p
  %y = trunc i16 %x to i8
  ret i8 %y
}

define void @src_padded(ptr %p) {
  %x = load i12, ptr %p
  store i12 %x, ptr %p
  ret void
}

define void @tgt_padded(ptr %p) {
  ret void
}

define void @src_unpadded(ptr %p) {
  %x = load i12, ptr %p
  store i12 %x, ptr %p
  store i16 1, ptr %p
  ret void
}

define void @bad_unpadded.1(ptr %p) {
  store i16 1, ptr %p
  store i12 1, ptr %p
  ret void
}

define i8 @src_volatile(ptr %p) {
  %a = alloca i8
  store volatile i8 0, ptr %a
  store i8 1, ptr %a
  store volatile i8 2, ptr %p
  %x = load i8, ptr %a
  ret i8 %x
}

define i8 @tgt_volatile(ptr %p) {
  %a = alloca i8
  store volatile i8 0, ptr %a
  store i8 1, ptr %a
  store volatile i8 2, ptr %p
  ret i8 1
}

define i8 @src_aliased(ptr %p, ptr %a) {
  store i8 1, ptr %a
  store volatile i8 2, ptr %p
  %x = load i8, ptr %a
  ret i8 %x
}

define i8 @bad_aliased.1(ptr %p, ptr %a) {
  store i8 1, ptr %a
  store volatile i8 2, ptr %p
  ret i8 1
}

; The upper half may be poison, which the narrow load does not see.

declare void @tick() memory(inaccessiblemem: readwrite)

define i16 @src_half(ptr %p) {
  %whole = load i32, ptr %p
  call void @tick()
  %half = load i16, ptr %p
  ret i16 %half
}

define i16 @bad_half.1(ptr %p) {
  %whole = load i32, ptr %p
  %halves = load <2 x i16>, ptr %p, align 2
  call void @tick()
  %half = trunc i32 %whole to i16
  ret i16 %half
}

define void @src_ended() {
  %from = alloca i32
  %to = alloca i32
  call void @llvm.lifetime.start.p0(ptr %from)
  call void @llvm.lifetime.end.p0(ptr %from)
  ret void
}

define void @bad_ended.1() {
  %from = alloca i32
  %to = alloca i32
  call void @llvm.lifetime.start.p0(ptr %from)
  call void @llvm.lifetime.end.p0(ptr %from)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr dereferenceable(4) %from, i64 4, i1 false)
  ret void
}
