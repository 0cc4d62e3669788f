// Cleanups, catches, rethrows, virtual calls and comdats.
struct Error { int code; };
struct Guard { Guard(); ~Guard(); };
struct Shape {
    virtual ~Shape() {}
    virtual int area(int scale) const { return scale; }
};
int risky(int);

template <int N> __attribute__((noinline)) int repeat(int x) {
    for (int i = 0; i < N; i++) {
        Guard guard;
        x = risky(x);
    }
    return x;
}

int attempt(const Shape &shape, int x) {
    Guard outer;
    try {
        if (x < 0) throw Error{x};
        x = x % 2 ? repeat<3>(x) : shape.area(x);
    } catch (const Error &error) {
        x = risky(error.code);
    } catch (...) {
        if (x > 9) throw;
    }
    return x;
}

Shape *make() { return new Shape; }
