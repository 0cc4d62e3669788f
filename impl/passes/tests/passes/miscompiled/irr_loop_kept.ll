; The fault that this guards against: the loop becomes reducible and keeps !irr_loop, which is then undefined behaviour.
declare i1 @go()
define void @f(i8 noundef range(i8 0, 10) %x) {
entry:
  %small = icmp ult i8 %x, 10
  br i1 %small, label %a, label %b
a:
  %c = call i1 @go()
  br i1 %c, label %b, label %end, !irr_loop !0
b:
  %d = call i1 @go()
  br i1 %d, label %a, label %end, !irr_loop !0
end:
  ret void
}
!0 = !{!"loop_header_weight", i64 100}
