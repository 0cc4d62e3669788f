; wrong-result: opt-22 -S -passes='separate-const-offset-from-gep<lower-gep>' -mtriple=x86_64-unknown-linux-gnu
; The first address leaves the variable, and the result marks it inbounds.
@g = global [32 x i8] zeroinitializer
define void @f(i1 %again, i8 %index) {
entry:
  br label %loop
loop:
  br i1 %again, label %body, label %end
body:
  %wide = zext i8 %index to i64
  %below = getelementptr i8, ptr @g, i64 -1000
  %moved = getelementptr i8, ptr %below, i64 %wide
  %back = getelementptr i8, ptr %moved, i64 1000
  store i8 0, ptr %back, align 1
  call void @tick()
  br label %loop
end:
  ret void
}
declare void @tick()
