; The type sanitizer must see the load that breaks the rules.
define i32 @f(ptr %i, ptr %x) sanitize_type {
  store i32 1, ptr %i, !tbaa !3
  store float 2.0, ptr %x, !tbaa !4
  %v = load i32, ptr %i, !tbaa !3
  ret i32 %v
}
!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
