"""A device named "pretend", which computes on the processor but refuses what a GPU would.

It refuses tensors of two devices in one operation, `numpy()`, and all that MPS cannot do, a second thread included.
It says nothing of speed, memory or autocast. It changes torch for good, and so needs a process of its own.
Its refusals are `AssertionError`s, which the fallback to the processor does not hide.
"""

import threading
from dataclasses import dataclass, field

import torch
from torch.utils import _pytree as pytree
from torch.utils import backend_registration

from tests.pretend_gpu import mps_rules

aten = torch.ops.aten
NAME = "pretend"
# A GPU takes indices from the processor, and of course copies.
MAY_MIX_DEVICES = {
    aten.copy_,
    aten._to_copy,
    aten._has_compatible_shallow_copy_type,
}
TAKE_ANY_INDICES = {aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_}
FACTORIES = ["empty.memory_format", "empty_strided", "arange", "arange.start", "arange.start_step", "eye", "eye.m"]


@dataclass
class State:
    """What a test can set, and what it can read afterwards."""

    allows_threads: bool = False
    before_convolution: object = lambda pictures: None  # it may raise, as a faulty card does
    is_faulty: bool = False  # unless a test says so, no model may fall back to the processor
    operations: set = field(default_factory=set)


state = State()


class PretendTensor(torch.Tensor):
    """Wraps a tensor of the processor's, `real_tensor`."""

    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, real):
        mps_rules.check_result(real)
        layout = {"strides": real.stride(), "storage_offset": real.storage_offset()}
        with torch.inference_mode(real.is_inference()):
            wrapper = cls._make_wrapper_subclass(cls, real.shape, dtype=real.dtype, device=f"{NAME}:0", **layout)
        wrapper.real_tensor = real
        return wrapper

    @classmethod
    def __torch_dispatch__(cls, operation, _types, arguments=(), keywords=None):
        return _compute(operation, arguments, keywords or {})

    def numpy(self):
        raise AssertionError("numpy() needs a tensor on the processor")

    def tolist(self):
        return self.real_tensor.tolist()

    def new_tensor(self, values):
        return torch.tensor(values, dtype=self.dtype, device=self.device)

    def __repr__(self):
        return f"{self.real_tensor} on {NAME}"

    def __deepcopy__(self, _memo):
        copy = PretendTensor(self.real_tensor.clone())
        return torch.nn.Parameter(copy, self.requires_grad) if isinstance(self, torch.nn.Parameter) else copy


def _compute(operation, arguments, keywords):
    if torch._C._dispatch_has_kernel_for_dispatch_key(operation.name(), "CompositeImplicitAutograd"):
        return operation.decompose(*arguments, **keywords)  # its parts come here in turn
    _check(operation, arguments, keywords)
    real_arguments, real_keywords = pytree.tree_map(_unwrapped, (arguments, keywords))
    with torch.no_grad():
        result = operation(*real_arguments, **real_keywords)

    schema = operation._schema
    if schema.is_mutable and schema.returns and schema.returns[0].alias_info:
        return _after_change(keywords.get("out", arguments[0] if arguments else None))
    if torch.device(keywords.get("device") or NAME).type != NAME:
        return result
    return pytree.tree_map_only(torch.Tensor, PretendTensor, result)


def _check(operation, arguments, keywords):
    # Torch runs a backward pass on a thread of its own, which Python knows only as a dummy.
    is_own_thread = threading.current_thread() is threading.main_thread()
    is_torchs_thread = isinstance(threading.current_thread(), threading._DummyThread)
    assert state.allows_threads or is_own_thread or is_torchs_thread, "MPS must be used from one thread"
    mps_rules.check_operation(operation, arguments)
    state.operations.add(operation.name())
    if operation is aten.convolution.default:
        state.before_convolution(arguments[0])

    if operation.overloadpacket in MAY_MIX_DEVICES:
        return
    if operation.overloadpacket in TAKE_ANY_INDICES:
        arguments = (arguments[0], *arguments[2:])
    for value in pytree.tree_leaves((arguments, keywords)):
        is_array_on_processor = isinstance(value, torch.Tensor) and value.is_cpu and value.dim() > 0
        assert not is_array_on_processor, f"{operation.name()} was given tensors of two devices"


def _unwrapped(value):
    if isinstance(value, torch.device):
        return torch.device("cpu")
    return getattr(value, "real_tensor", value)


def _after_change(tensor):
    """Returns a tensor that was changed in place. The change may have been to its shape."""
    real = _unwrapped(tensor)
    if (real.shape, real.stride()) != (tensor.shape, tensor.stride()):
        tensor.data = PretendTensor(real)
    return tensor


class _Backend(backend_registration._DummyBackendModule):
    def get_amp_supported_dtype(self):
        return [torch.bfloat16]


def _copy_between_devices(source, target, non_blocking=False):
    with torch._C._DisableTorchDispatch():
        _unwrapped(target).copy_(_unwrapped(source))
    return target


def _register_factory(name):
    packet, _, overload = name.partition(".")
    operation = getattr(getattr(aten, packet), overload or "default")
    _library.impl(name, lambda *arguments, **keywords: _compute(operation, arguments, keywords), "PrivateUse1")


def _tensor(values, *, device=None, _usual=torch.tensor, **keywords):
    return _usual(values, **keywords).to(device)


def _gru_on_processor(gru, sequences, _usual=torch.nn.GRU.forward):
    """Runs a GRU on the processor, with its gradients. MPS has one, but torch offers none to a device like this."""
    if sequences.is_cpu:
        return _usual(gru, sequences)
    weights = [weight.cpu() for weight in gru.parameters()]
    start = torch.zeros(2, len(sequences), gru.hidden_size)
    outputs = torch.gru(sequences.cpu(), start, weights, True, 1, 0.0, gru.training, True, True)
    return tuple(output.to(sequences.device) for output in outputs)


def _apply_by_swapping(module, *arguments, _usual=torch.nn.Module._apply, **keywords):
    """Moves a module's weights so that they stay the same objects, as they do on the way to a real GPU."""
    was_swapping = torch.__future__.get_swap_module_params_on_conversion()
    torch.__future__.set_swap_module_params_on_conversion(True)
    try:
        return _usual(module, *arguments, **keywords)
    finally:
        torch.__future__.set_swap_module_params_on_conversion(was_swapping)


backend_registration._setup_privateuseone_for_python_backend(NAME, _Backend())
_library = torch.library.Library("aten", "IMPL")
_library.impl("_copy_from", _copy_between_devices, "PrivateUse1")
for factory in (*FACTORIES, "triu_indices", "linspace"):
    _register_factory(factory)
torch.tensor = _tensor
torch.nn.GRU.forward = _gru_on_processor
torch.nn.Module._apply = _apply_by_swapping

PRETEND = torch.device(NAME)
