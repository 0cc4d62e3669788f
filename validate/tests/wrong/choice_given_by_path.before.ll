declare void @h() memory(read)
define i1 @f(ptr %p) {
 %x = load i32, ptr %p
 %xf = bitcast i32 %x to float
 %a = fadd float %xf, 0.0
 %ai = bitcast float %a to i32
 %c = icmp slt i32 %ai, 0
 br i1 %c, label %B, label %A
A: call void @h()
 %u1 = load i32, ptr %p
 %u2 = load i32, ptr %p
 call void @h()
 ret i1 false
B: call void @h()
 %w1 = load i32, ptr %p, !range !0
 %w2 = load i32, ptr %p
 %wf = bitcast i32 %w1 to float
 %j = fadd float %wf, 0.0
 call void @h()
 ret i1 false }
!0 = !{i32 0, i32 10}
