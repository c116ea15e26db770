// Whether a type of ours can stand for a real one. A `void *` stands for any pointer, an integer for
// any integer or enum of its size, and a struct for those that it is declared a twin of.
#include <cstddef>
#include <type_traits>

template <class Ours, class Real> constexpr bool twins = false;
template <class Ours, class Real> constexpr bool alike();
template <class Ours, class Real> constexpr bool same_prototype = false;

template <class A, class... As, class B, class... Bs>
  requires(sizeof...(As) == sizeof...(Bs))
constexpr bool same_prototype<A(As...), B(Bs...)> = (alike<A, B>() && ... && alike<As, Bs>());

template <class Ours, class Real> constexpr bool alike() {
  using namespace std;
  using A = remove_cv_t<Ours>;
  using B = remove_cv_t<Real>;
  if constexpr (is_same_v<A, B> || twins<A, B>)
    return true;
  else if constexpr (is_pointer_v<A> && is_pointer_v<B>)
    return is_void_v<remove_pointer_t<A>> || alike<remove_pointer_t<A>, remove_pointer_t<B>>();
  else if constexpr (is_integral_v<A> && (is_integral_v<B> || is_enum_v<B>))
    return sizeof(A) == sizeof(B);
  else
    return same_prototype<A, B>;
}

#define TYPE_AT(type, member) std::remove_cvref_t<decltype(((type *)0)->member)>

#define SAME_MEMBER(ours, member, real, twin)                                                      \
  static_assert(offsetof(ours, member) == offsetof(real, twin) &&                                  \
                alike<TYPE_AT(ours, member), TYPE_AT(real, twin)>())

#define SPELLING(text) #text
#define EXPANDED(name) SPELLING(name)
#define SAME_SYMBOL(name, symbol) static_assert(!__builtin_strcmp(EXPANDED(name), #symbol))
