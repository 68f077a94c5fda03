"""How the files of models are named."""

GLTF = (".gltf", ".glb", ".vrm")
USD = (".usdz", ".usd", ".usda", ".usdc")
READ_SUFFIXES = (*GLTF, *USD, ".obj")
NOT_READ = {
    ".3dm": "Rhino's",
    ".3ds": "3D Studio's",
    ".3mf": "3MF",
    ".abc": "Alembic",
    ".b3dm": "3D Tiles",
    ".blend": "Blender's own",
    ".c4d": "Cinema 4D's",
    ".dae": "COLLADA",
    ".drc": "Draco outside glTF",
    ".fbx": "FBX",
    ".ifc": "IFC",
    ".max": "3ds Max's",
    ".ply": "PLY",
    ".reality": "Reality Composer's",
    ".scn": "SceneKit's",
    ".skp": "SketchUp's",
    ".stl": "STL",
    ".wrl": "VRML",
    ".x3d": "X3D",
    **dict.fromkeys((".ma", ".mb"), "Maya's"),
    **dict.fromkeys((".step", ".stp"), "STEP"),
}
MODEL_SUFFIXES = (*READ_SUFFIXES, *NOT_READ)
