; wrong-result: opt-22 -S -O2
; For %x = 1.0 and %y = -0.0 the quotient is minus infinity. The result's nsz is on the divisor, so it may be plus infinity.
define float @f(i1 %c, float %x, float %y) {
  %quotient = fdiv float %x, %y
  %chosen = select nnan nsz i1 %c, float %quotient, float %x
  ret float %chosen
}
