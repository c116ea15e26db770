"""The real names of what Tenon declares for itself.

A struct is `{(ours, real...): members}`. A member is `ours=real`, or one name if both have it, or
`ours=` if it is only room that Tenon leaves at zero or does not read.
"""

WGPU_CONSTANTS = {
    "VERSION": "",  # the headers have none; the library is asked when it is loaded
    "SUCCESS": "Status_Success RequestAdapterStatus_Success RequestDeviceStatus_Success "
    "MapAsyncStatus_Success",
    "SOURCE_WGSL": "SType_ShaderSourceWGSL",
    "INSTANCE_EXTRAS": "SType_InstanceExtras",
    "PRIMARY_BACKENDS": "InstanceBackend_Primary",
    "DISCARD_LABELS": "InstanceFlag_DiscardHalLabels",
    "SPONTANEOUS": "CallbackMode_AllowSpontaneous",
    "CORE_LEVEL": "FeatureLevel_Core",
    "HIGH_PERFORMANCE": "PowerPreference_HighPerformance",
    "CPU_ADAPTER": "AdapterType_CPU",
    "SHADER_INT64": "NativeFeature_ShaderInt64",
    "OUT_OF_MEMORY": "ErrorType_OutOfMemory",
    "USE_MAP_READ": "BufferUsage_MapRead",
    "USE_COPY_SOURCE": "BufferUsage_CopySrc",
    "USE_COPY_TARGET": "BufferUsage_CopyDst",
    "USE_UNIFORM": "BufferUsage_Uniform",
    "USE_STORAGE": "BufferUsage_Storage",
    "MAP_READ": "MapMode_Read",
    "COMPUTE_STAGE": "ShaderStage_Compute",
    "BINDS_UNIFORM": "BufferBindingType_Uniform",
    "BINDS_STORAGE": "BufferBindingType_Storage",
    "BINDS_READ_ONLY": "BufferBindingType_ReadOnlyStorage",
}

_NEXT = "next=nextInChain"
_CALLBACK = f"{_NEXT} mode first=userdata1 second=userdata2"

WGPU_STRUCTS = {
    ("string", "StringView"): "data length",
    ("chain", "ChainedStruct"): "next type=sType",
    ("instance_extras", "InstanceExtras"): "chain backends flags unused=",
    ("instance_descriptor", "InstanceDescriptor"): f"{_NEXT} unused=",
    ("adapter_options", "RequestAdapterOptions"): f"""{_NEXT} level=featureLevel
        power=powerPreference unused=""",
    ("callback", "RequestAdapterCallbackInfo", "RequestDeviceCallbackInfo"): f"""{_CALLBACK}
        on_request=callback""",
    ("callback", "BufferMapCallbackInfo"): f"{_CALLBACK} on_map=callback",
    ("callback", "DeviceLostCallbackInfo"): f"{_CALLBACK} on_loss=callback",
    ("limits", "Limits"): f"""{_NEXT} before_storage= after_storage= of_drawing=
        storage_buffers=maxStorageBuffersPerShaderStage
        uniform_binding_bytes=maxUniformBufferBindingSize
        storage_binding_bytes=maxStorageBufferBindingSize
        uniform_alignment=minUniformBufferOffsetAlignment
        storage_alignment=minStorageBufferOffsetAlignment vertex_buffers=maxVertexBuffers
        buffer_bytes=maxBufferSize workgroup_bytes=maxComputeWorkgroupStorageSize
        workgroup_threads=maxComputeInvocationsPerWorkgroup workgroup_sizes=
        workgroups=maxComputeWorkgroupsPerDimension""",
    ("adapter_info", "AdapterInfo"): f"""{_NEXT} vendor architecture device description
        backend=backendType type=adapterType vendor_id=vendorID device_id=deviceID""",
    ("device_descriptor", "DeviceDescriptor"): f"""{_NEXT} label feature_count=requiredFeatureCount
        features=requiredFeatures limits=requiredLimits queue= lost=deviceLostCallbackInfo
        error_next=uncapturedErrorCallbackInfo.nextInChain
        on_error=uncapturedErrorCallbackInfo.callback
        error_first=uncapturedErrorCallbackInfo.userdata1
        error_second=uncapturedErrorCallbackInfo.userdata2""",
    ("buffer_descriptor", "BufferDescriptor"): f"""{_NEXT} label usage bytes=size
        mapped=mappedAtCreation""",
    ("source", "ShaderSourceWGSL"): "chain code",
    ("module_descriptor", "ShaderModuleDescriptor"): f"{_NEXT} label",
    ("layout_entry", "BindGroupLayoutEntry"): f"""{_NEXT} binding stages=visibility
        buffer_next=buffer.nextInChain type=buffer.type has_dynamic_offset=buffer.hasDynamicOffset
        unused=""",
    ("layout_descriptor", "BindGroupLayoutDescriptor"): f"""{_NEXT} label count=entryCount
        items=entries""",
    ("layout_descriptor", "PipelineLayoutDescriptor"): f"""{_NEXT} label count=bindGroupLayoutCount
        items=bindGroupLayouts""",
    ("pipeline_descriptor", "ComputePipelineDescriptor"): f"""{_NEXT} label layout
        stage_next=compute.nextInChain module=compute.module entry_point=compute.entryPoint
        constants=""",
    ("group_entry", "BindGroupEntry"): f"{_NEXT} binding buffer offset bytes=size unused=",
    ("group_descriptor", "BindGroupDescriptor"): f"{_NEXT} label layout count=entryCount entries",
}

CUDA_STRUCTS = {
    ("cublaslt_algorithm", "cublasLtMatmulAlgo_t"): "opaque=data",
    ("cublaslt_heuristic", "cublasLtMatmulHeuristicResult_t"): """algorithm=algo
        workspace_bytes=workspaceSize status=state unused=""",
    (
        "cudnn_candidate",
        "cudnnConvolutionFwdAlgoPerf_t",
        "cudnnConvolutionBwdDataAlgoPerf_t",
        "cudnnConvolutionBwdFilterAlgoPerf_t",
    ): "algorithm=algo status time workspace_bytes=memory determinism math=mathType unused=",
}
