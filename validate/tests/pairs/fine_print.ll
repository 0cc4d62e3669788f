; Each @bad_X.N differs from @src_X in fine print, and must not be proved even if no run is tried first.

target triple = "x86_64-unknown-linux-gnu"

declare void @use(ptr)
declare i8 @peek(ptr) speculatable nounwind willreturn memory(argmem: read)
declare i8 @pure(ptr) speculatable nounwind willreturn memory(none)
declare i8 @llvm.umax.i8(i8, i8)
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
declare ptr @llvm.stacksave.p0()
declare void @llvm.stackrestore.p0(ptr)
declare i8 @llvm.abs.i8(i8, i1)
declare i1 @llvm.is.constant.i8(i8)

define i32 @src_aligned(ptr %p) {
  %v = load i32, ptr %p, align 1
  ret i32 %v
}

; It has the alignment of the target's data layout, which the module does not state.
define i32 @bad_aligned.1(ptr %p) {
  %v = load i32, ptr %p
  ret i32 %v
}

define void @src_slot() {
  %slot = alloca i64
  call void @use(ptr %slot)
  ret void
}

define void @bad_slot.1() {
  %slot = alloca i64, align 4
  call void @use(ptr %slot)
  ret void
}

; A marker makes the slot begin dead, even if it never runs.
define void @bad_slot.2() {
  %slot = alloca i64
  br i1 false, label %never, label %end
never:
  call void @llvm.lifetime.start.p0(ptr %slot)
  br label %end
end:
  call void @use(ptr %slot)
  ret void
}

define i32 @src_atomic(ptr %p) {
  %v = load atomic i32, ptr %p seq_cst, align 4
  ret i32 %v
}

; It takes a lock, which other accesses do not.
define i32 @bad_atomic.1(ptr %p) {
  %v = load atomic i32, ptr %p seq_cst, align 1
  ret i32 %v
}

define i8 @src_spaces() {
  store i8 1, ptr addrspace(1) null
  %v = load i8, ptr addrspace(2) null
  ret i8 %v
}

define i8 @bad_spaces.1() {
  store i8 1, ptr addrspace(1) null
  ret i8 1
}

define i32 @src_tagged(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !3
  store float 2.0, ptr %q, !tbaa !4
  %v = load i32, ptr %p, !tbaa !3
  ret i32 %v
}

define i32 @tgt_tagged(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !3
  store float 2.0, ptr %q, !tbaa !4
  ret i32 1
}

define i32 @src_untagged(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !3
  store float 2.0, ptr %q, !tbaa !4
  %v = load i32, ptr %p
  ret i32 %v
}

; A store may change the type of an object, and a load without a tag sees that.
define i32 @bad_untagged.1(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !3
  store float 2.0, ptr %q, !tbaa !4
  ret i32 1
}

define i8 @src_calls(i8 %x, i8 %y, ptr %p) {
  %v = call i8 @llvm.umax.i8(i8 %x, i8 %y)
  ret i8 %v
}

define i8 @tgt_calls(i8 %x, i8 %y, ptr %p) {
  %unused = call i8 @pure(ptr %p)
  %v = call i8 @llvm.umax.i8(i8 %y, i8 %x)
  ret i8 %v
}

define i8 @bad_calls.1(i8 %x, i8 %y, ptr %p) {
  %v = call i8 @llvm.umax.i8(i8 returned %x, i8 %y)
  ret i8 %v
}

define i8 @bad_calls.2(i8 %x, i8 %y, ptr %p) {
  %unused = call i8 @peek(ptr %p) memory(none)
  %v = call i8 @llvm.umax.i8(i8 %x, i8 %y)
  ret i8 %v
}

; It is undefined where the intrinsic gives poison.
define i8 @bad_calls.3(i8 %x, i8 %y, ptr %p) {
  %unused = call i8 @llvm.abs.i8(i8 %x, i1 true) nocreateundeforpoison
  %v = call i8 @llvm.umax.i8(i8 %x, i8 %y)
  ret i8 %v
}

; The callee does not expect its argument there.
define i8 @bad_calls.4(i8 %x, i8 %y, ptr %p) {
  %unused = call i8 @pure(ptr inreg %p)
  %v = call i8 @llvm.umax.i8(i8 %x, i8 %y)
  ret i8 %v
}

define void @src_static() {
  %top = call ptr @llvm.stacksave.p0()
  %slot = alloca i8
  call void @llvm.stackrestore.p0(ptr %top)
  call void @use(ptr %slot)
  ret void
}

define void @tgt_static() {
  %top = call ptr @llvm.stacksave.p0()
  %slot = alloca i8
  br label %rest
rest:
  call void @llvm.stackrestore.p0(ptr %top)
  call void @use(ptr %slot)
  ret void
}

; Outside the entry block a slot is dynamic, and is popped.
define void @bad_static.1() {
  %top = call ptr @llvm.stacksave.p0()
  br label %rest
rest:
  %slot = alloca i8
  call void @llvm.stackrestore.p0(ptr %top)
  call void @use(ptr %slot)
  ret void
}

define void @src_twice(ptr %p) {
  call void @use(ptr dereferenceable(99) dereferenceable(1) %p)
  ret void
}

; Of two attributes of one kind, the last counts.
define void @bad_twice.1(ptr %p) {
  call void @use(ptr dereferenceable(1) dereferenceable(99) %p)
  ret void
}

define void @bad_twice.2(ptr %p) {
  call void @use(ptr dereferenceable(99) %p)
  ret void
}

define void @src_disabled(i1 noundef %again) {
  br label %loop
loop:
  br i1 %again, label %loop, label %end, !llvm.loop !5
end:
  ret void
}

define void @bad_disabled.1(i1 noundef %again) {
  br label %loop
loop:
  br i1 %again, label %loop, label %end, !llvm.loop !7
end:
  ret void
}

define void @src_followup(i1 noundef %again) {
  br label %loop
loop:
  br i1 %again, label %loop, label %end, !llvm.loop !9
end:
  ret void
}

; The original's property is for a loop that unrolling has yet to make.
define void @bad_followup.1(i1 noundef %again) {
  br label %loop
loop:
  br i1 %again, label %loop, label %end, !llvm.loop !7
end:
  ret void
}

define void @src_inline(i1 noundef %again) {
  br label %loop
loop:
  br i1 %again, label %loop, label %end, !llvm.loop !10
end:
  ret void
}

define void @tgt_inline(i1 noundef %again) {
  br label %loop
loop:
  br i1 %again, label %loop, label %end, !llvm.loop !7
end:
  ret void
}

define void @src_parallel(ptr %p, i1 noundef %again) {
  br label %loop
loop:
  store i8 0, ptr %p, !llvm.mem.parallel_loop_access !11
  br i1 %again, label %loop, label %end
end:
  ret void
}

define void @tgt_parallel(ptr %p, i1 noundef %again) {
  br label %loop
loop:
  store i8 0, ptr %p
  br i1 %again, label %loop, label %end, !llvm.loop !11
end:
  ret void
}

; The older way to say that a loop's trips are independent.
define void @bad_parallel.1(ptr %p, i1 noundef %again) {
  br label %loop
loop:
  store i8 0, ptr %p, !llvm.mem.parallel_loop_access !11
  br i1 %again, label %loop, label %end, !llvm.loop !11
end:
  ret void
}

define void @src_marker() {
  %slot = alloca i8
  call void @llvm.lifetime.end.p0(ptr poison)
  call void @use(ptr %slot)
  ret void
}

define void @tgt_marker() {
  %other = alloca i8
  call void @llvm.lifetime.end.p0(ptr poison)
  call void @use(ptr %other)
  ret void
}

; A marker on poison has no effect, so a slot does not refine it.
define void @bad_marker.1() {
  %slot = alloca i8
  call void @llvm.lifetime.end.p0(ptr %slot)
  call void @use(ptr %slot)
  ret void
}

define i1 @src_manifest(i8 noundef %x) {
  switch i8 %x, label %other [i8 5, label %five]
five:
  %is = call i1 @llvm.is.constant.i8(i8 5)
  ret i1 %is
other:
  ret i1 false
}

; It asks how its operand is written, and not what that is.
define i1 @bad_manifest.1(i8 noundef %x) {
  switch i8 %x, label %other [i8 5, label %five]
five:
  %is = call i1 @llvm.is.constant.i8(i8 %x)
  ret i1 %is
other:
  ret i1 false
}

define void @src_latches(i1 noundef %c, i1 noundef %d) {
entry:
  br label %head
head:
  br i1 %c, label %head, label %next, !llvm.loop !7
next:
  br i1 %d, label %head, label %done, !llvm.loop !10
done:
  ret void
}

define void @tgt_latches(i1 noundef %c, i1 noundef %d) {
entry:
  br label %head
head:
  br i1 %c, label %head, label %next, !llvm.loop !10
next:
  br i1 %d, label %head, label %done, !llvm.loop !7
done:
  ret void
}

; LLVM sees no mark on a loop whose latches have different ones.
define void @bad_latches.1(i1 noundef %c, i1 noundef %d) {
entry:
  br label %head
head:
  br i1 %c, label %head, label %next, !llvm.loop !7
next:
  br i1 %d, label %head, label %done, !llvm.loop !7
done:
  ret void
}

!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = distinct !{!5, !6}
!6 = !{!"llvm.loop.mustprogress", i1 false}
!7 = distinct !{!7, !8}
!8 = !{!"llvm.loop.mustprogress"}
!9 = distinct !{!9, !{!"llvm.loop.unroll.followup_all", !{!"llvm.loop.mustprogress"}}}
!10 = distinct !{!10, !{!"llvm.loop.unroll.count", i32 2}, !{!"llvm.loop.mustprogress"}}
!11 = distinct !{!11}
