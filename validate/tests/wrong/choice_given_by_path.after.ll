declare void @h() memory(read)
define i1 @f(ptr %p) {
 %x = load i32, ptr %p
 call void @h()
 %v1 = load i32, ptr %p
 %v2 = load i32, ptr %p
 call void @h()
 %f1 = bitcast i32 %v1 to float
 %f2 = bitcast i32 %v2 to float
 %o1 = fadd float %f1, 0.0
 %o2 = fadd float %f2, 0.0
 %i1 = bitcast float %o1 to i32
 %i2 = bitcast float %o2 to i32
 %c1 = icmp slt i32 %i1, 0
 %c2 = icmp slt i32 %i2, 0
 %z1 = freeze i1 %c1
 %z2 = freeze i1 %c2
 %r = select i1 %z1, i1 %z2, i1 true
 %n = xor i1 %r, true
 ret i1 %n }
!0 = !{i32 0, i32 10}
