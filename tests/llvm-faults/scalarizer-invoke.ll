; crash: opt-22 -S -passes=scalarizer
; The lanes of the result are taken after the invoke, in the block that it ends.
define i32 @f() personality ptr @personality {
entry:
  %v = invoke <4 x i32> @make() to label %normal unwind label %pad
pad:
  %exception = landingpad { ptr, i32 } cleanup
  ret i32 0
normal:
  %r = extractelement <4 x i32> %v, i64 0
  ret i32 %r
}
declare <4 x i32> @make()
declare i32 @personality(...)
