#include "mlx_utils.h"
#include "header.metal"

template <$template_parameters>
[[kernel]] void custom_kernel_$name(
    $parameters) {
#include "source.metal"
}

using tilesim_instance = decltype(custom_kernel_$name<$template_values>);
template [[host_name("$name")]] [[kernel]] tilesim_instance custom_kernel_$name<$template_values>;
