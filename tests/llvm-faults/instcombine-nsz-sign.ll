; wrong-result: opt-22 -S -O2
; Under nsz the select may give -0.0, whose bits are a number. The result extends them with nneg, which makes poison.
define i64 @f(float %x) {
  %positive = fcmp oge float %x, 0.0
  %chosen = select nsz i1 %positive, float 0.0, float 255.0
  %bits = bitcast float %chosen to i32
  %wide = zext i32 %bits to i64
  ret i64 %wide
}
