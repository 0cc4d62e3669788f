; wrong-result: opt-22 -S -passes=attributor
; In the result, @zero returns undef, and yet its call is marked noundef.
define internal i8 @zero() {
  call void @use(i8 0)
  ret i8 0
}

define void @f() {
  %value = call i8 @zero()
  call void @use(i8 %value)
  ret void
}

declare void @use(i8)
