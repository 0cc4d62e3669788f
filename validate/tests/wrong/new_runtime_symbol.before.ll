@x = global double 2.0

declare double @llvm.fma.f64(double,double,double)
define i32 @main() { %x = load volatile double, ptr @x
 %r = call double @llvm.fma.f64(double %x, double %x, double %x)
 %i = fptosi double %r to i32
 ret i32 %i }
