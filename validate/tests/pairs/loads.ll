; Loads that are reused, hoisted or speculated. Each @tgt_X is right, and no @bad_X.N is.

@table = constant [2 x i16] [i16 7, i16 9], align 2
@bins = global [4 x i32] zeroinitializer, align 4

declare void @other()
declare void @use(i32) nounwind willreturn memory(none)
declare void @take(ptr)

define i32 @src_guarded(ptr dereferenceable(8) align 4 %p, i1 %wanted) {
entry:
  br i1 %wanted, label %read, label %done
read:
  %at = getelementptr inbounds i8, ptr %p, i64 4
  %v = load i32, ptr %at
  br label %done
done:
  %r = phi i32 [ %v, %read ], [ 0, %entry ]
  ret i32 %r
}

define i32 @tgt_guarded(ptr dereferenceable(8) align 4 %p, i1 %wanted) {
  %at = getelementptr inbounds i8, ptr %p, i64 4
  %v = load i32, ptr %at
  %r = select i1 %wanted, i32 %v, i32 0
  ret i32 %r
}

define i32 @bad_guarded.1(ptr dereferenceable(8) align 4 %p, i1 %wanted) {
  %at = getelementptr inbounds i8, ptr %p, i64 4
  %v = load i32, ptr %at, !noundef !{}
  %r = select i1 %wanted, i32 %v, i32 0
  ret i32 %r
}

define i32 @bad_guarded.2(ptr dereferenceable(8) align 4 %p, i1 %wanted) {
  %at = getelementptr inbounds i8, ptr %p, i64 4
  %v = load i32, ptr %at, align 8
  %r = select i1 %wanted, i32 %v, i32 0
  ret i32 %r
}

define i32 @bad_guarded.3(ptr dereferenceable(8) align 4 %p, i1 %wanted) {
  %at = getelementptr inbounds i8, ptr %p, i64 4
  %wide = load i64, ptr %at, align 4
  %v = load i32, ptr %at
  %r = select i1 %wanted, i32 %v, i32 0
  ret i32 %r
}

define void @src_forbidden(ptr writeonly dereferenceable(4) align 4 %p) {
  store i32 1, ptr %p
  ret void
}

define void @bad_forbidden.1(ptr writeonly dereferenceable(4) align 4 %p) {
  store i32 1, ptr %p
  %v = load i32, ptr %p
  ret void
}

define void @src_freed(ptr %p) {
  %v = load i32, ptr %p
  call void @other()
  ret void
}

; The callee may free the object.
define void @bad_freed.1(ptr %p) {
  call void @other()
  %v = load i32, ptr %p
  ret void
}

define i32 @src_hoisted(ptr noalias %p) {
  call void @other()
  %v = load i32, ptr %p
  ret i32 %v
}

; The callee may not return.
define i32 @bad_hoisted.1(ptr noalias %p) {
  %v = load i32, ptr %p
  call void @other()
  ret i32 %v
}

define void @src_typed(ptr %p, ptr %q, i32 %n) {
entry:
  br label %copy
copy:
  %i = phi i32 [ 0, %entry ], [ %next, %copy ]
  %v = load i32, ptr %p, !tbaa !3
  %f = bitcast i32 %v to float
  %to = getelementptr float, ptr %q, i32 %i
  store float %f, ptr %to, !tbaa !4
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %copy, label %done
done:
  ret void
}

define void @tgt_typed(ptr %p, ptr %q, i32 %n) {
entry:
  %v = load i32, ptr %p, !tbaa !3
  br label %copy
copy:
  %i = phi i32 [ 0, %entry ], [ %next, %copy ]
  %f = bitcast i32 %v to float
  %to = getelementptr float, ptr %q, i32 %i
  store float %f, ptr %to, !tbaa !4
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %copy, label %done
done:
  ret void
}

define i32 @src_tagged(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !3
  store float 2.0, ptr %q, !tbaa !4
  %v = load i32, ptr %p
  ret i32 %v
}

; A load without a tag may read either.
define i32 @bad_tagged.1(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !3
  store float 2.0, ptr %q, !tbaa !4
  ret i32 1
}

define i32 @bad_tagged.2(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !3
  store float 2.0, ptr %q, !tbaa !4
  %v = load i32, ptr %p, !tbaa !5
  ret i32 %v
}

define i32 @src_odd(i64 noundef %which) {
  %old = load i32, ptr @bins
  %odd = or i64 %which, 1
  %bin = getelementptr inbounds i32, ptr @bins, i64 %odd
  store i32 19, ptr %bin
  %now = load i32, ptr @bins
  ret i32 %now
}

define i32 @tgt_odd(i64 noundef %which) {
  %old = load i32, ptr @bins
  %odd = or i64 %which, 1
  %bin = getelementptr inbounds i32, ptr @bins, i64 %odd
  store i32 19, ptr %bin
  ret i32 %old
}

define i32 @src_even(i64 noundef %which) {
  %old = load i32, ptr @bins
  %even = and i64 %which, 2
  %bin = getelementptr inbounds i32, ptr @bins, i64 %even
  store i32 19, ptr %bin
  %now = load i32, ptr @bins
  ret i32 %now
}

define i32 @bad_even.1(i64 noundef %which) {
  %old = load i32, ptr @bins
  %even = and i64 %which, 2
  %bin = getelementptr inbounds i32, ptr @bins, i64 %even
  store i32 19, ptr %bin
  ret i32 %old
}

define i16 @src_constant() {
  %v = load i16, ptr getelementptr inbounds (i8, ptr @table, i64 2)
  ret i16 %v
}

define i16 @tgt_constant() {
  ret i16 9
}

define i16 @bad_constant.1() {
  ret i16 7
}

define ptr @src_respelled(ptr %p) {
  %field = getelementptr inbounds { i32, i32 }, ptr %p, i64 0, i32 1
  %past = getelementptr inbounds i32, ptr %field, i64 1
  ret ptr %past
}

define ptr @tgt_respelled(ptr %p) {
  %past = getelementptr inbounds nuw i8, ptr %p, i64 8
  ret ptr %past
}

define ptr @src_loose(ptr %p) {
  %field = getelementptr i8, ptr %p, i64 4
  %past = getelementptr inbounds i8, ptr %field, i64 4
  ret ptr %past
}

; The first pointer may be outside the object.
define ptr @bad_loose.1(ptr %p) {
  %past = getelementptr inbounds i8, ptr %p, i64 8
  ret ptr %past
}

define void @src_argument(ptr %p) {
  store i32 1, ptr %p
  call void @take(ptr %p)
  ret void
}

define void @tgt_argument(ptr %p) {
  store i32 1, ptr %p
  call void @take(ptr noundef nonnull align 4 dereferenceable(4) %p)
  ret void
}

define void @bad_argument.1(ptr %p) {
  store i32 1, ptr %p
  call void @take(ptr dereferenceable(5) %p)
  ret void
}

define void @bad_argument.2(ptr %p) {
  store i32 1, ptr %p
  call void @take(ptr align 8 %p)
  ret void
}

!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = !{!6, !6, i64 0}
!6 = !{!"long", !0, i64 0}
