; wrong-result: opt-22 -S -passes=slsr
; The result computes %near from %far, which is outside the variable, and keeps `inbounds`.
@a = global [8 x i8] zeroinitializer
define i8 @f(i64 %x) {
  %i = and i64 %x, 3
  %outside = getelementptr i8, ptr @a, i64 1000
  %far = getelementptr i8, ptr %outside, i64 %i
  %back = getelementptr i8, ptr %far, i64 -1000
  store i8 1, ptr %back
  %near = getelementptr inbounds i8, ptr @a, i64 %i
  %read = load i8, ptr %near
  ret i8 %read
}
