; Each @src_X has a right result @tgt_X, which must be proved, and near misses @bad_X.N, which must not be.

declare void @other()
declare void @llvm.experimental.noalias.scope.decl(metadata)

define i32 @src_forward(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %next = getelementptr i8, ptr %q, i64 4
  store i32 3, ptr %next
  %a = load i32, ptr %p
  %b = load i32, ptr %q
  %r = add i32 %a, %b
  ret i32 %r
}

define i32 @tgt_forward(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %next = getelementptr i8, ptr %q, i64 4
  store i32 3, ptr %next
  %a = load i32, ptr %p
  %r = add i32 %a, 2
  ret i32 %r
}

; The two pointers may be one.
define i32 @bad_forward.1(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %next = getelementptr i8, ptr %q, i64 4
  store i32 3, ptr %next
  ret i32 3
}

define i32 @src_early(ptr %p) {
  %next = getelementptr i8, ptr %p, i64 4
  store i32 3, ptr %p
  %a = load i32, ptr %p
  %b = load i32, ptr %next
  call void @other()
  %c = load i32, ptr %next
  %ab = add i32 %a, %b
  %r = xor i32 %ab, %c
  ret i32 %r
}

define i32 @tgt_early(ptr %p) {
  %next = getelementptr i8, ptr %p, i64 4
  %b = load i32, ptr %next
  store i32 3, ptr %p
  call void @other()
  %c = load i32, ptr %next
  %ab = add i32 3, %b
  %r = xor i32 %ab, %c
  ret i32 %r
}

; A load has moved above the store that it reads.
define i32 @bad_early.1(ptr %p) {
  %next = getelementptr i8, ptr %p, i64 4
  %a = load i32, ptr %p
  store i32 3, ptr %p
  %b = load i32, ptr %next
  call void @other()
  %c = load i32, ptr %next
  %ab = add i32 %a, %b
  %r = xor i32 %ab, %c
  ret i32 %r
}

; A value is kept across a call.
define i32 @bad_early.2(ptr %p) {
  %next = getelementptr i8, ptr %p, i64 4
  store i32 3, ptr %p
  %b = load i32, ptr %next
  call void @other()
  %ab = add i32 3, %b
  %r = xor i32 %ab, %b
  ret i32 %r
}

; A load has moved below a call.
define i32 @bad_early.3(ptr %p) {
  %next = getelementptr i8, ptr %p, i64 4
  store i32 3, ptr %p
  call void @other()
  %b = load i32, ptr %next
  %c = load i32, ptr %next
  %ab = add i32 3, %b
  %r = xor i32 %ab, %c
  ret i32 %r
}

define i32 @src_guard(ptr %p, i1 noundef %c) {
entry:
  br i1 %c, label %a, label %join
a:
  %v = load i32, ptr %p, !tbaa !0
  br label %join
join:
  %r = phi i32 [ %v, %a ], [ 0, %entry ]
  ret i32 %r
}

define i32 @tgt_guard(ptr %p, i1 noundef %c) {
  br i1 %c, label %a, label %b
a:
  %v = load i32, ptr %p, !tbaa !3
  ret i32 %v
b:
  ret i32 0
}

define i32 @bad_guard.1(ptr %p, i1 noundef %c) {
  %v = load i32, ptr %p, !tbaa !0
  %r = select i1 %c, i32 %v, i32 0
  ret i32 %r
}

; The access has another type.
define i32 @bad_guard.2(ptr %p, i1 noundef %c) {
  br i1 %c, label %a, label %b
a:
  %v = load i32, ptr %p, !tbaa !4
  ret i32 %v
b:
  ret i32 0
}

; Scopes are told apart by which they are, and not by how they look.
define i32 @src_scope(ptr %p, ptr %q) {
  store i32 1, ptr %p, !alias.scope !10
  %v = load i32, ptr %q, !noalias !11
  ret i32 %v
}

define i32 @tgt_scope(ptr %p, ptr %q) {
  store i32 1, ptr %p, !alias.scope !11
  %w = load i32, ptr %q, !noalias !10
  ret i32 %w
}

define i32 @bad_scope.1(ptr %p, ptr %q) {
  store i32 1, ptr %p, !alias.scope !10
  %v = load i32, ptr %q, !noalias !10
  ret i32 %v
}

!0 = !{!1, !1, i64 0}
!1 = !{!"int", !2, i64 0}
!2 = !{!"root"}
!3 = !{!1, !1, i64 0}
!4 = !{!5, !5, i64 0}
!5 = !{!"float", !2, i64 0}
!10 = !{!12}
!11 = !{!13}
!12 = distinct !{!12, !14}
!13 = distinct !{!13, !14}
!14 = distinct !{!14}
