<visual><origin xyz="$xyz" rpy="$rpy"/><geometry>$geometry</geometry><material name="$material"/></visual>
