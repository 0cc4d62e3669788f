; Stores that are dropped, merged, moved or kept in registers. Each @tgt_X is right, and no @bad_X.N is.

declare void @other()
declare void @look(ptr)
declare i32 @setjmp(ptr) returns_twice
declare ptr @llvm.stacksave.p0()
declare void @llvm.stackrestore.p0(ptr)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)

define void @src_dead(ptr %p, ptr %q) {
  store i32 6, ptr %p
  store i32 9, ptr %q
  store i32 3, ptr %p
  ret void
}

define void @tgt_dead(ptr %p, ptr %q) {
  store i32 9, ptr %q
  store i32 3, ptr %p
  ret void
}

; The two pointers may be one.
define void @bad_dead.1(ptr %p, ptr %q) {
  store i32 3, ptr %p
  store i32 9, ptr %q
  ret void
}

define void @bad_dead.2(ptr %p, ptr %q) {
  store i32 9, ptr %q
  store i16 3, ptr %p
  ret void
}

define void @src_seen(ptr %p) {
  %slot = alloca i32
  store i32 1, ptr %slot
  store i32 1, ptr %p
  call void @other()
  store i32 2, ptr %p
  ret void
}

define void @tgt_seen(ptr %p) {
  store i32 1, ptr %p
  call void @other()
  store i32 2, ptr %p
  ret void
}

; The callee may look.
define void @bad_seen.1(ptr %p) {
  call void @other()
  store i32 2, ptr %p
  ret void
}

define void @src_escaped() {
  %slot = alloca i32
  call void @look(ptr %slot)
  store i32 1, ptr %slot
  call void @other()
  store i32 2, ptr %slot
  ret void
}

define void @tgt_escaped() {
  %slot = alloca i32
  call void @look(ptr %slot)
  store i32 1, ptr %slot
  call void @other()
  ret void
}

define void @bad_escaped.1() {
  %slot = alloca i32
  call void @look(ptr %slot)
  call void @other()
  ret void
}

define void @src_copied(ptr noalias %p, ptr noalias %q, ptr noalias %r) {
  store i32 1, ptr %p
  store i32 1, ptr %r
  call void @llvm.memcpy.p0.p0.i64(ptr %q, ptr %p, i64 4, i1 false)
  store i32 2, ptr %p
  store i32 2, ptr %r
  ret void
}

define void @tgt_copied(ptr noalias %p, ptr noalias %q, ptr noalias %r) {
  store i32 1, ptr %p
  call void @llvm.memcpy.p0.p0.i64(ptr %q, ptr %p, i64 4, i1 false)
  store i32 2, ptr %p
  store i32 2, ptr %r
  ret void
}

; The copy reads the first store.
define void @bad_copied.1(ptr noalias %p, ptr noalias %q, ptr noalias %r) {
  call void @llvm.memcpy.p0.p0.i64(ptr %q, ptr %p, i64 4, i1 false)
  store i32 2, ptr %p
  store i32 2, ptr %r
  ret void
}

define void @src_merged(ptr %p) {
  %second = getelementptr inbounds i8, ptr %p, i64 4
  store i32 0, ptr %p
  store i32 0, ptr %second
  ret void
}

define void @tgt_merged(ptr %p) {
  call void @llvm.memset.p0.i64(ptr align 4 %p, i8 0, i64 8, i1 false)
  ret void
}

define void @bad_merged.1(ptr %p) {
  call void @llvm.memset.p0.i64(ptr align 4 %p, i8 0, i64 9, i1 false)
  ret void
}

define void @bad_merged.2(ptr %p) {
  call void @llvm.memset.p0.i64(ptr align 8 %p, i8 0, i64 8, i1 false)
  ret void
}

define void @bad_merged.3(ptr %p) {
  call void @llvm.memset.p0.i64(ptr align 4 %p, i8 0, i64 7, i1 false)
  ret void
}

define void @src_order(ptr %p) {
  %second = getelementptr inbounds i8, ptr %p, i64 1
  store i8 1, ptr %p
  store i8 2, ptr %second
  ret void
}

define void @tgt_order(ptr %p) {
  store i16 513, ptr %p, align 1
  ret void
}

define void @bad_order.1(ptr %p) {
  store i16 258, ptr %p, align 1
  ret void
}

define i32 @src_idle(ptr %p) {
  %old = load i32, ptr %p
  store i32 %old, ptr %p
  ret i32 %old
}

define i32 @tgt_idle(ptr %p) {
  %old = load i32, ptr %p
  ret i32 %old
}

define i32 @src_added(ptr %p) {
  %old = load i32, ptr %p
  %same = add i32 %old, 0
  ret i32 %same
}

; The memory may be constant, and a byte of poison would spread.
define i32 @bad_added.1(ptr %p) {
  %old = load i32, ptr %p
  store i32 %old, ptr %p
  ret i32 %old
}

define void @src_register(ptr %sum, ptr noalias %out, i32 %rounds) {
entry:
  br label %again
again:
  %round = phi i32 [ 0, %entry ], [ %next, %again ]
  %old = load i32, ptr %sum
  %new = add i32 %old, %round
  store i32 %new, ptr %sum
  store i32 %round, ptr %out
  %next = add i32 %round, 1
  %more = icmp ult i32 %next, %rounds
  br i1 %more, label %again, label %done
done:
  ret void
}

define void @tgt_register(ptr %sum, ptr noalias %out, i32 %rounds) {
entry:
  %first = load i32, ptr %sum
  br label %again
again:
  %round = phi i32 [ 0, %entry ], [ %next, %again ]
  %old = phi i32 [ %first, %entry ], [ %new, %again ]
  %new = add i32 %old, %round
  store i32 %round, ptr %out
  %next = add i32 %round, 1
  %more = icmp ult i32 %next, %rounds
  br i1 %more, label %again, label %done
done:
  store i32 %new, ptr %sum
  ret void
}

define void @bad_register.1(ptr %sum, ptr noalias %out, i32 %rounds) {
entry:
  %first = load i32, ptr %sum
  br label %again
again:
  %round = phi i32 [ 0, %entry ], [ %next, %again ]
  %old = phi i32 [ %first, %entry ], [ %new, %again ]
  %new = add i32 %old, %round
  store i32 %round, ptr %out
  %next = add i32 %round, 1
  %more = icmp ult i32 %next, %rounds
  br i1 %more, label %again, label %done
done:
  store i32 %old, ptr %sum
  ret void
}

define i32 @src_slot(i32 noundef %rounds) {
entry:
  %slot = alloca i32
  call void @llvm.lifetime.start.p0(ptr %slot)
  store i32 0, ptr %slot
  br label %again
again:
  %round = load i32, ptr %slot
  call void @other()
  %next = add i32 %round, 1
  store i32 %next, ptr %slot
  %more = icmp ult i32 %next, %rounds
  br i1 %more, label %again, label %done
done:
  %last = load i32, ptr %slot
  call void @llvm.lifetime.end.p0(ptr %slot)
  ret i32 %last
}

define i32 @tgt_slot(i32 noundef %rounds) {
entry:
  br label %again
again:
  %round = phi i32 [ 0, %entry ], [ %next, %again ]
  call void @other()
  %next = add i32 %round, 1
  %more = icmp ult i32 %next, %rounds
  br i1 %more, label %again, label %done
done:
  ret i32 %next
}

define i32 @bad_slot.1(i32 noundef %rounds) {
entry:
  br label %again
again:
  %round = phi i32 [ 0, %entry ], [ %next, %again ]
  call void @other()
  %next = add i32 %round, 1
  %more = icmp ult i32 %next, %rounds
  br i1 %more, label %again, label %done
done:
  ret i32 %round
}

define void @src_revived() {
  %slot = alloca i32
  call void @llvm.lifetime.start.p0(ptr %slot)
  call void @llvm.lifetime.end.p0(ptr %slot)
  call void @llvm.lifetime.start.p0(ptr %slot)
  store i32 1, ptr %slot
  ret void
}

; The store goes to a dead alloca.
define void @bad_revived.1() {
  %slot = alloca i32
  call void @llvm.lifetime.start.p0(ptr %slot)
  call void @llvm.lifetime.end.p0(ptr %slot)
  store i32 1, ptr %slot
  ret void
}

define void @src_padding(ptr %p) {
  store { i8, i32 } poison, ptr %p
  ret void
}

define void @tgt_padding(ptr %p) {
  store { i8, i32 } poison, ptr %p, align 1
  ret void
}

; The padding was `undef`.
define void @bad_padding.1(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 poison, i64 8, i1 false)
  ret void
}

define void @src_invariant() {
  %fixed = alloca i32
  %tagged = alloca i32
  %free = alloca i32
  %a = load i32, ptr %fixed, !invariant.load !{}
  %b = load i32, ptr %tagged, !tbaa !2
  %c = load i32, ptr %free, !tbaa !3
  ret void
}

define void @tgt_invariant() {
  %fixed = alloca i32
  %tagged = alloca i32
  %free = alloca i32
  %a = load i32, ptr %fixed, !invariant.load !{}
  %b = load i32, ptr %tagged, !tbaa !2
  %c = load i32, ptr %free, !tbaa !3
  store i32 1, ptr %free
  ret void
}

; A load has promised that the alloca does not change.
define void @bad_invariant.1() {
  %fixed = alloca i32
  %tagged = alloca i32
  %free = alloca i32
  %a = load i32, ptr %fixed, !invariant.load !{}
  %b = load i32, ptr %tagged, !tbaa !2
  %c = load i32, ptr %free, !tbaa !3
  store i32 1, ptr %fixed
  ret void
}

define void @bad_invariant.2() {
  %fixed = alloca i32
  %tagged = alloca i32
  %free = alloca i32
  %a = load i32, ptr %fixed, !invariant.load !{}
  %b = load i32, ptr %tagged, !tbaa !2
  %c = load i32, ptr %free, !tbaa !3
  store i32 1, ptr %tagged
  ret void
}

define void @src_restored() {
  %early = alloca i32
  %stack = call ptr @llvm.stacksave.p0()
  %late = alloca i32
  call void @llvm.stackrestore.p0(ptr %stack)
  ret void
}

define void @tgt_restored() {
  %early = alloca i32
  %stack = call ptr @llvm.stacksave.p0()
  %late = alloca i32
  call void @llvm.stackrestore.p0(ptr %stack)
  store i32 1, ptr %early
  ret void
}

; The alloca has been freed.
define void @bad_restored.1() {
  %early = alloca i32
  %stack = call ptr @llvm.stacksave.p0()
  %late = alloca i32
  call void @llvm.stackrestore.p0(ptr %stack)
  store i32 1, ptr %late
  ret void
}

define void @src_initialized(ptr initializes((0, 4)) %p) {
  store i32 poison, ptr %p
  store atomic i32 2, ptr %p unordered, align 4
  ret void
}

define void @tgt_initialized(ptr initializes((0, 4)) %p) {
  store i32 0, ptr %p
  store atomic i32 2, ptr %p unordered, align 4
  ret void
}

; The first store must not be atomic.
define void @bad_initialized.1(ptr initializes((0, 4)) %p) {
  store atomic i32 2, ptr %p unordered, align 4
  ret void
}

define i32 @src_jumped(ptr %buffer) {
  %slot = alloca i32
  store i32 0, ptr %slot
  %again = call i32 @setjmp(ptr %buffer)
  %seen = load i32, ptr %slot
  store i32 1, ptr %slot
  call void @other()
  store i32 2, ptr %slot
  ret i32 %seen
}

define i32 @tgt_jumped(ptr %buffer) {
  %slot = alloca i32
  store i32 0, ptr %slot
  %again = call i32 @setjmp(ptr %buffer)
  %seen = load i32, ptr %slot
  store i32 1, ptr %slot
  call void @other()
  ret i32 %seen
}

; The last call may jump back, and the load then reads 1.
define i32 @bad_jumped.1(ptr %buffer) {
  %slot = alloca i32
  store i32 0, ptr %slot
  %again = call i32 @setjmp(ptr %buffer)
  %seen = load i32, ptr %slot
  call void @other()
  ret i32 %seen
}

!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!1, !1, i64 0, i64 1}
!3 = !{!1, !1, i64 0}
