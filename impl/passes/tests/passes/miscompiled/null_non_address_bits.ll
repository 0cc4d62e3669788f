; The fault that this guards against: icmp sees only the 64 address bits, but vrp turns the whole 128-bit pointer into null.
target datalayout = "p1:128:128:128:64"
define i128 @f(ptr addrspace(1) noundef %p) {
entry:
  %z = icmp eq ptr addrspace(1) %p, null
  br i1 %z, label %a, label %b
a:
  %q = phi ptr addrspace(1) [ %p, %entry ]
  %i = ptrtoint ptr addrspace(1) %q to i128
  ret i128 %i
b:
  ret i128 1
}
